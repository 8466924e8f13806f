# Workers that come and go, and the commands that wait for them. Only the program uses it.
add_library(whorl_elastic STATIC cache.cpp calls.cpp heartbeat.cpp queue.cpp redis.cpp script.cpp
            shift.cpp store.cpp submission.cpp worker.cpp)
add_library(whorl::elastic ALIAS whorl_elastic)
target_link_libraries(whorl_elastic PUBLIC whorl::io PRIVATE fmt::fmt ${HIREDIS_LIBRARY})

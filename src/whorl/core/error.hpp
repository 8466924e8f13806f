#pragma once
#include <stdexcept>

namespace whorl {
/// A run that failed. The message is written for the user; the program exits with status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Data that can't be used. The message names the place and the cause.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Options that make no sense whatever the data. The program exits with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The system wouldn't write a file. Cluster::together passes it on as a plain Error.
class FileError : public Error {
 public:
  using Error::Error;
};

/// The run was asked to stop, and has saved its progress if it has a checkpoint.
class Interrupted : public Error {
 public:
  Interrupted(const std::string& message, int signal) : Error(message), signal_(signal) {}
  /// The signal that asked, or 0. The program exits with status 128 plus its number.
  [[nodiscard]] int signal() const { return signal_; }

 private:
  int signal_;
};
}  // namespace whorl

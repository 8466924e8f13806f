#pragma once

namespace whorl::io {
/// From now on, a file or a checkpoint's folder may be named by an s3://, gs://, abfs:// or hdfs://
/// URL. It costs nothing until one is used.
void enable_urls();
/// Objects are read through local copies. This frees them, and shows later changes in the store.
void forget_objects();
}  // namespace whorl::io

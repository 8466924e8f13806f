#pragma once
#include <arrow/type_fwd.h>

#include "whorl/io/write/encoder.hpp"

namespace whorl::io {
/// For Parquet or IPC. Each batch is one row group, or one record batch.
class BatchEncoder : public Encoder {
 public:
  using Encoder::write;
  virtual void write(const arrow::RecordBatch& batch) = 0;
};

[[nodiscard]] std::unique_ptr<BatchEncoder> make_batch_encoder(OutputFile& file, Format format);
}  // namespace whorl::io

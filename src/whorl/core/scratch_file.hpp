#pragma once
#include <cstddef>
#include <span>

#include "whorl/core/descriptor.hpp"

/// Nameless files in $TMPDIR, or else /var/tmp. Failures are FileErrors.
namespace whorl {
[[nodiscard]] std::string scratch_folder();
[[nodiscard]] Descriptor make_scratch_file(std::size_t bytes = 0);
/// By which this process can open any file again that it has open.
[[nodiscard]] std::string path_of_descriptor(int number);
/// For a library that needs names. The caller removes it.
[[nodiscard]] std::string make_scratch_folder();
/// Takes the blocks now, so that a full disk is an error here, and not a SIGBUS later.
void lengthen(const Descriptor& scratch, std::size_t bytes);
/// Goes on where the last call ended.
void write_scratch(const Descriptor& scratch, std::span<const std::byte> bytes);
void read_scratch(const Descriptor& scratch, std::size_t offset, std::span<std::byte> bytes);
}  // namespace whorl

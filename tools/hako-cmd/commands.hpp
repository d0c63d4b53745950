#pragma once
// hako-cmd's verbs. They print their results and throw hako::Error.
#include <string>

#include "hako/types.hpp"
#include "render.hpp"

namespace hako::cmd {

struct Options {
  std::filesystem::path run_dir;
  Format format = Format::kText;
  std::string robot;
  std::int32_t logical_id = 0;
  std::uint32_t real_id = 0;
  std::filesystem::path file;
  bool wait = false;
  bool follow = false;
  std::uint64_t count = 0;  ///< How many updates to print; 0 is no limit.
  double interval_s = 1;
  std::size_t rows = 15;
};

void give(Command command, const Options& options);
void status(const Options& options);
void list_assets(const Options& options);
void real_cid(const Options& options);
void dump(const Options& options);
void restore(const Options& options);
void print_meta(const Options& options);
void print_log(const Options& options);
void top(const Options& options);
void echo(const Options& options);

}  // namespace hako::cmd

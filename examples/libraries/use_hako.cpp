// Makes a region in the directory given, and passes a number through a channel from one client to another.
#include <cstdio>

#include "hako/client.hpp"
#include "hako/master.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: use_hako RUN_DIR\n", stderr);
    return 2;
  }
  const hako::Master master({.run_dir = argv[1]});
  hako::Client writer(argv[1]);
  const hako::Client reader(argv[1]);

  const int sent = 42;
  int received = 0;
  writer.create_channel({.robot = "demo", .size = sizeof sent}).write(std::as_bytes(std::span(&sent, 1)));
  reader.find_channel("demo", 0)->read(std::as_writable_bytes(std::span(&received, 1)));
  std::printf("received %d\n", received);
}

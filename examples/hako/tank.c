/* A water tank and its controller as two assets, through Hakoniwa's C API. The plant hosts the conductor.
 *
 *   hako-example-tank plant tank.json &
 *   hako-example-tank controller tank.json &
 *   hako-cmd start
 */
#include <hako_asset.h>
#include <hako_conductor.h>
#include <stdio.h>
#include <string.h>

enum { LEVEL = 0, INFLOW = 1, STEP_USEC = 10000, STEPS = 1000 };

static double get(int channel) {
  double value = 0;
  hako_asset_pdu_read("Tank", channel, (char*)&value, sizeof value);
  return value;
}

static void put(int channel, double value) { hako_asset_pdu_write("Tank", channel, (const char*)&value, sizeof value); }

static int run_plant(hako_asset_context_t* context) {
  (void)context;
  double level_m = 0;
  for (int step = 1; step <= STEPS && hako_asset_usleep(STEP_USEC) == 0; ++step) {
    level_m += get(INFLOW) * STEP_USEC / 1e6;
    put(LEVEL, level_m);
    if (step % 200 == 0) printf("%4.1f s: level %.2f m\n", (double)hako_asset_current_time() / 1e6, level_m);
  }
  return 0;
}

static int run_controller(hako_asset_context_t* context) {
  (void)context;
  const double target_m = 2;
  while (hako_asset_usleep(STEP_USEC) == 0) put(INFLOW, target_m - get(LEVEL));
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3 || (strcmp(argv[1], "plant") != 0 && strcmp(argv[1], "controller") != 0)) {
    fprintf(stderr, "usage: %s plant|controller tank.json\n", argv[0]);
    return 2;
  }
  const int is_plant = strcmp(argv[1], "plant") == 0;
  hako_asset_callbacks_t callbacks = {.on_manual_timing_control = is_plant ? run_plant : run_controller};
  if (is_plant && hako_conductor_start(STEP_USEC, STEP_USEC) != 0) return 1;

  int result = hako_asset_register(argv[1], argv[2], &callbacks, STEP_USEC,
                                   is_plant ? HAKO_ASSET_MODEL_PLANT : HAKO_ASSET_MODEL_CONTROLLER);
  if (result == 0) result = hako_asset_start();
  if (result != 0) fprintf(stderr, "%s: %s\n", argv[1], strerror(result));
  hako_conductor_stop();
  return result == 0 ? 0 : 1;
}

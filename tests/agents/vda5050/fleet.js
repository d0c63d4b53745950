// Virtual robots for broker_test.cpp, and the judge of what they are sent and where they go.
// usage: node fleet.js DESCRIPTOR, which carries one JSON request and one reply per line.
"use strict";
const net = require("net");
const readline = require("readline");
const examples = "../../../examples/vda5050";
const { VirtualRobot } = require(`${examples}/virtual_robot`);
const schemas = require(`${examples}/node_modules/vda-5050-lib/common/vda-5050-validators-2.0`);

const robots = new Map();
const verdict = {
  least_distance_m: 1e9,
  least_driving_distance_m: 1e9, // Between two robots that have both left their starts.
  positions: 0,
  orders: 0,
  updates: 0,
  cancels: 0,
  invalid: [],
};

class JudgedRobot extends VirtualRobot {
  constructor(setup) {
    super(setup);
    this.setup = setup;
  }

  /** Every position that a robot reports passes here, even while the broker is away. */
  onStateChanged({ agvPosition }) {
    if (!agvPosition) return;
    this.position = agvPosition;
    this.hasDriven ||= this.currentState.driving;
    verdict.positions++;
    for (const other of robots.values()) {
      if (other.setup.serialNumber === this.setup.serialNumber || !other.position) continue;
      const distance = Math.hypot(other.position.x - agvPosition.x, other.position.y - agvPosition.y);
      verdict.least_distance_m = Math.min(verdict.least_distance_m, distance);
      if (this.hasDriven && other.hasDriven) {
        verdict.least_driving_distance_m = Math.min(verdict.least_driving_distance_m, distance);
      }
    }
  }

  /** Checks a message, and returns it as version 2.0.0, the only one of the two that the library takes. */
  judge(message, validate) {
    if (message.version !== this.setup.version || !validate(message)) {
      verdict.invalid.push({ message, errors: validate.errors });
    }
    return { ...message, version: "2.0.0" };
  }

  _processOrder(message) {
    verdict[message.orderUpdateId > 0 ? "updates" : "orders"]++;
    this.lastOrder = structuredClone(message);
    const order = this.judge(message, schemas.validateOrder);
    for (const { nodePosition } of order.nodes) nodePosition.allowedDeviationXy = nodePosition.allowedDeviationXY;
    super._processOrder(order);
  }

  _processInstantActions(message) {
    verdict.cancels += message.actions.filter((action) => action.actionType === "cancelOrder").length;
    const renamed = { ...message, instantActions: message.actions };
    super._processInstantActions(this.judge(renamed, schemas.validateInstantActions));
  }

  setPaused(paused) {
    if (paused === this.currentState.paused) return;
    const actionType = paused ? "startPause" : "stopPause";
    this._processInstantAction({ actionType, actionId: this.createUuid(), blockingType: "NONE" }, false);
  }
}

async function add(setup) {
  const robot = new JudgedRobot(setup);
  robots.set(setup.serialNumber, robot);
  await robot.start();
}

const requests = {
  add: ({ setup }) => add(setup),
  verdict: () => ({ ...verdict, at: Object.fromEntries([...robots].map(([name, robot]) => [name, robot.position])) }),
  last_order: ({ robot }) => robots.get(robot).lastOrder,
  /** Of those that are driving and have a horizon, the one with the longest. */
  busy() {
    const horizon = ({ currentState }) => currentState.nodeStates.filter((node) => !node.released).length;
    const isBusy = (robot) => robot._mqtt.connected && robot.currentState.driving && horizon(robot) > 1;
    const busy = [...robots.values()].filter(isBusy);
    return busy.sort((one, other) => horizon(other) - horizon(one))[0]?.setup.serialNumber;
  },
  /** Without a goodbye, so that the broker sends the last will. */
  disconnect({ robot }) {
    const { _mqtt } = robots.get(robot);
    _mqtt.options.reconnectPeriod = 0;
    _mqtt.stream.destroy();
  },
  reconnect({ robot }) {
    const { _mqtt } = robots.get(robot);
    _mqtt.options.reconnectPeriod = 300;
    _mqtt.reconnect();
  },
  /** It stops where it is, and comes back knowing nothing but its position. */
  async reboot({ robot }) {
    const old = robots.get(robot);
    await old.stop();
    await add({ ...old.setup, start: { ...old.position, lastNodeId: "" } });
  },
  pause: ({ robot }) => robots.get(robot).setPaused(true),
  unpause: ({ robot }) => robots.get(robot).setPaused(false),
};

// The library does not catch the failure of a publication on a broken connection.
process.on("unhandledRejection", (error) => console.error(error));

const control = new net.Socket({ fd: Number(process.argv[2]) });
readline.createInterface({ input: control }).on("line", async (line) => {
  const request = JSON.parse(line);
  try {
    control.write(`${JSON.stringify((await requests[request.request](request)) ?? null)}\n`);
  } catch (error) {
    console.error(error);
    process.exit(1);
  }
});

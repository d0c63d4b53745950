// Puts a virtual robot on the start of each route of the example yard's plan, until Ctrl-C.
// usage: node robots.js BROKER_URL
"use strict";
const { VirtualRobot } = require("./virtual_robot");
const [yard] = require("../yard/yard.lif.json").layouts;
const plan = require("../yard/plan.json");

const brokerUrl = process.argv[2];
if (!brokerUrl) {
  console.error("usage: node robots.js BROKER_URL");
  process.exit(2);
}
for (const { name, path, heading_deg } of plan.robots) {
  const station = yard.stations.find(({ stationId }) => stationId === path[0]);
  const lastNodeId = station?.interactionNodeIds[0] ?? path[0];
  const { mapId, nodePosition } = yard.nodes.find((node) => node.nodeId === lastNodeId);
  const heading = (heading_deg * Math.PI) / 180;
  const start = { mapId, lastNodeId, ...nodePosition, theta: Math.atan2(Math.sin(heading), Math.cos(heading)) };
  new VirtualRobot({ brokerUrl, manufacturer: "example", serialNumber: name, start, speed: 1.5 }).start().then(
    () => console.log(`${name} is online at ${lastNodeId}`),
    (error) => {
      console.error(`${name} cannot connect to ${brokerUrl}: ${error?.message ?? "the connection was closed"}`);
      process.exit(1);
    },
  );
}

// One of vda-5050-lib's virtual robots, which speak version 2.0.0.
"use strict";
const { AgvController, VirtualAgvAdapter } = require("vda-5050-lib");

class VirtualRobot extends AgvController {
  /** `start` is {mapId, x, y, theta, lastNodeId}. `transport` adds to the library's MQTT options. */
  constructor({ brokerUrl, manufacturer, serialNumber, start, speed, transport = {} }) {
    super(
      { manufacturer, serialNumber },
      { interfaceName: "uagv", vdaVersion: "2.0.0", transport: { brokerUrl, reconnectPeriod: 300, ...transport } },
      { agvAdapterType: VirtualAgvAdapter, publishVisualizationInterval: 500 },
      { initialPosition: start, vehicleSpeed: speed, tickRate: 20 },
    );
  }

  // Version 1.4.0 of the library reads `instantActions` where the standard says `actions`.
  _processInstantActions({ actions, ...header }) {
    super._processInstantActions({ ...header, instantActions: actions });
  }
}

module.exports = { VirtualRobot };

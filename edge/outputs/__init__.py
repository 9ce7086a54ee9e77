"""Where events go: MQTT, Home Assistant, the journal, snapshots and clips."""

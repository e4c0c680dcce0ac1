hosts:
  - {mtu: 1500, "mtu": 9000}

# A small storage lab, in the variable names and shapes of the maas role in ceph-cm-ansible.
# Its hosts are already running.
maas_global_dns_servers: [192.0.2.53, 192.0.2.54]
maas_global_primary_rack_controller: rack-1

maas_networking:
  - fabric: lab
    vlans:
      - vid: 100
        name: front
        description: PXE and SSH
        mtu: 1500
        dhcp_on: true
        subnets:
          - cidr: 192.0.2.0/24
            gateway: 192.0.2.1
            managed: true
            domain: front.lab.example
            space: front
            ip_ranges:
              - {type: reserved, start_ip: 192.0.2.2, end_ip: 192.0.2.9}
              - {type: dynamic, start_ip: 192.0.2.200, end_ip: 192.0.2.250}
      - vid: 200
        name: back
        mtu: 9000
        subnets:
          - cidr: 198.51.100.0/25
            managed: true
            space: back
            dns_servers: [198.51.100.2]
      - vid: 210
        name: replication
        mtu: 9000
        subnets:
          - cidr: 198.51.100.128/25
            managed: true
          - cidr: 2001:db8:210::/64
            managed: true
      - vid: 220
        name: backup
        mtu: 9000
      - vid: 300
        name: ipmi
        subnets:
          - cidr: 203.0.113.0/24
            gateway: 203.0.113.1
            managed: false
            domain: ipmi.lab.example
            ip_ranges:
              - {start_ip: 203.0.113.2, end_ip: 203.0.113.9}

# Defaults for every host; a host may override any of them.
maas_arch: amd64/generic
maas_domain: front.lab.example
maas_boot_mac_var: front_mac
maas_interfaces:
  - {prefix: front, native_vid: 100, tagged_vids: [300]}
  - {prefix: fast1}
  - {prefix: fast2}
maas_bonds:
  - name: bond0
    interfaces: [fast1_mac, fast2_mac]
    mode: 802.3ad
    mtu: 9000
    native_vid: 200
    tagged_vids: [210, 220]

# BMC credentials are not here: they come from a variable, per host, per group
# (the short name without its trailing digits) or as a default.
hosts:
  osd001.front.lab.example:
    front_mac: "52:54:00:A0:00:01"
    front_ip: 192.0.2.21
    fast1_mac: "52:54:00:B1:00:01"
    fast2_mac: "52:54:00:B2:00:01"
    ipmi: 203.0.113.21
  osd002.front.lab.example:
    front_mac: "52:54:00:a0:00:02"
    front_ip: 192.0.2.22
    fast1_mac: "52:54:00:b1:00:02"
    fast2_mac: "52:54:00:b2:00:02"
    ipmi: 203.0.113.22
  osd003.front.lab.example:
    front_mac: "52:54:00:A0:00:03"
    front_ip: 192.0.2.23
    fast1_mac: "52:54:00:B1:00:03"
    fast2_mac: "52:54:00:B2:00:03"
    ipmi: 203.0.113.23
  osd004.front.lab.example:
    front_mac: "52:54:00:a0:00:04"
    front_ip: 192.0.2.24
    fast1_mac: "52:54:00:b1:00:04"
    fast2_mac: "52:54:00:b2:00:04"
    ipmi: 203.0.113.24
  osd005.front.lab.example:
    front_mac: "52:54:00:A0:00:05"
    front_ip: 192.0.2.25
    fast1_mac: "52:54:00:B1:00:05"
    fast2_mac: "52:54:00:B2:00:05"
    ipmi: 203.0.113.25
  osd006.front.lab.example:
    front_mac: "52:54:00:a0:00:06"
    front_ip: 192.0.2.26
    fast1_mac: "52:54:00:b1:00:06"
    fast2_mac: "52:54:00:b2:00:06"
    ipmi: 203.0.113.26
  arm001.front.lab.example:
    maas_arch: arm64/generic
    maas_interfaces:
      - {prefix: front, native_vid: 100}
    maas_bonds: []
    front_mac: "52:54:00:a0:01:01"
    front_ip: 192.0.2.41
    ipmi: 203.0.113.41
  # This host's BMC does not answer.
  mon001.front.lab.example:
    maas_interfaces:
      - {prefix: front, native_vid: 100}
    maas_bonds: []
    front_mac: "52:54:00:a0:02:01"
    front_ip: 192.0.2.42
    ipmi: 203.0.113.66

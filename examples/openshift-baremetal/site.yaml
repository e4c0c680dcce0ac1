maas_networking:
  - fabric: openshift
    vlans:
      # The installer runs DHCP and PXE here, so MAAS must not.
      - vid: 300
        name: provisioning
        dhcp_on: false
        subnets:
          - cidr: 172.22.0.0/24
            managed: false
      - vid: 301
        name: baremetal
        subnets:
          - cidr: 198.51.100.0/24
            gateway: 198.51.100.1

maas_interfaces:
  - { prefix: provisioning, name: eno1, native_vid: 300 }
  - { prefix: baremetal, name: eno2, native_vid: 301 }

# `role`, `root_device`, `boot_mode`, `bmc_scheme` and `network_config` go to the installer, and the rest to MAAS.
hosts:
  master-0: { role: master, provisioning_mac: "52:54:00:c0:00:01", baremetal_mac: "52:54:00:c1:00:01", baremetal_ip: 198.51.100.21, ipmi: 203.0.113.101 }
  master-1: { role: master, provisioning_mac: "52:54:00:c0:00:02", baremetal_mac: "52:54:00:c1:00:02", baremetal_ip: 198.51.100.22, ipmi: 203.0.113.102 }
  master-2: { role: master, provisioning_mac: "52:54:00:c0:00:03", baremetal_mac: "52:54:00:c1:00:03", baremetal_ip: 198.51.100.23, ipmi: 203.0.113.103 }
  worker-0:
    role: worker
    provisioning_mac: "52:54:00:c0:00:04"
    baremetal_mac: "52:54:00:c1:00:04"
    baremetal_ip: 198.51.100.31
    ipmi: 203.0.113.104
    power_type: redfish
    power_parameters: { node_id: "1" }
    boot_mode: UEFISecureBoot
  worker-1:
    role: worker
    provisioning_mac: "52:54:00:c0:00:05"
    baremetal_mac: "52:54:00:c1:00:05"
    baremetal_ip: 198.51.100.32
    ipmi: 203.0.113.105
    bmc_scheme: idrac-virtualmedia
    root_device: nvme0n1

maas_version: "3.6"
maas_ntp_server: misspelt.example
maas_ntp_servers: ntp1.example, ntp2.example
maas_ntp_external_only: "true"
global_kernel_opt: console=tty0 console=ttyS1,115200
maas_global_primary_rack_controller: rack-1
maas_delete_hosts: true
maas_deployed: false
maas_domain: front.example
maas_dns_domains: { ceph: front.example, ipmi: ipmi.example }
maas_iface_mode_default: dhcp
maas_power_boot_type: efi
maas_interfaces: [{ prefix: front, native_vid: 100, tagged_vids: [200, 300] }]

keys_repo_path: keys
admin_users:
  - { name: ann, email: ann@example.com }
  - { name: ben, email: ben@example.com, key: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g ben" }

maas_networking:
  - fabric: lab
    vlans:
      - { vid: 100, subnets: [{ cidr: 192.0.2.0/24 }] }
      - { vid: 200, relay_vlan: 100, subnets: [{ cidr: "2001:db8::/64" }, { cidr: 198.51.100.0/24 }] }
      - { vid: 300, relay_vlan: '' }
      - { vid: 400, subnets: [{ cidr: 203.0.113.0/24 }] }

dhcp_maas_global:
  - max-lease-time: 7200
  - one-lease-per-client: true
dhcp_maas_subnets:
  front:
    cidr: 192.0.2.0/24
    ipvar: ip
    macvar: front_mac
    start_ip: 192.0.2.200
    end_ip: 192.0.2.250
    ip_range_type: dynamic
    classes: { guests: "match if substring(hardware, 1, 3) = 52:54:00" }
    pools:
      guests: { range: 192.0.2.100 192.0.2.109, next_server: 192.0.2.2, filename: 'efi\boot' }
      unknown_clients: { range: [192.0.2.110 192.0.2.119, 192.0.2.130 192.0.2.139] }
  bmcs: { cidr: 203.0.113.0/24, ipvar: ipmi, macvar: bmc }

hosts:
  one.front.example:
    front_mac: 52-54-00-00-00-01
    ip: 192.0.2.11
    boot_ip: 192.0.2.11
    storage_ip: 198.51.100.11
    elsewhere_ip: 203.0.113.111
    ipmi: 203.0.113.11
    domain_name_servers: [192.0.2.53, 192.0.2.54]
    dhcp_option_hostname: true
  two: { front_mac: "52:54:00:00:00:02", maas_zoen: a }

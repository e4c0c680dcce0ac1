# Note: a key may come again in another mapping, in text, and over a merged one.
base: &base {mtu: 1500, "name": 'it''s: here', cidr: "2001:db8::/64"}
hosts:
  - <<: *base
    mtu: 9000
    note: |
      mtu: 1
      mtu: 2
  - {mtu: 1500, note: "say \"mtu\": 1", url: http://lab.example:5240}
  - *base

resource "maas_node_script" "fans" {
  name     = "check-fans"
  tags     = ["burn-in"]
  timeout  = "5m"
  packages = jsonencode({ apt = ["lm-sensors"] })

  script = base64encode(<<-END
    #!/bin/sh
    ! sensors | grep ALARM
  END
  )
}

# One of MAAS's own tests, which now follows every commissioning.
resource "maas_node_script" "memtester" {
  name = "memtester"
  tags = ["commissioning"]
}

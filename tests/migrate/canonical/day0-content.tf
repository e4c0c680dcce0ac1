# Scripts and package repositories, with every argument that canonical/maas has for them.

resource "maas_node_script" "burn_in" {
  script = base64encode(<<-END
    #!/bin/sh
    # --- Start MAAS 1.0 script metadata ---
    # name: burn-in
    # title: Burn <in> & out
    # description: Heats the processors.
    # script_type: commissioning
    # hardware_type: cpu
    # parallel: any
    # timeout: 1:30:00
    # destructive: true
    # may_reboot: yes
    # recommission: true
    # apply_configured_networking: true
    # tags: [noauto, heat]
    # for_hardware: [system_vendor:Example]
    # packages: {apt: stress-ng}
    # parameters: {runtime: {type: runtime}}
    # results: {peak: {title: Degrees > 0}}
    # --- End MAAS 1.0 script metadata ---
    stress-ng --cpu 0
  END
  )
}

resource "maas_package_repository" "tools" {
  name             = "site tools"
  url              = "https://apt.lab.example/tools"
  key              = "a public key"
  distributions    = ["stable", "testing"]
  components       = ["main", "contrib"]
  disabled_pockets = ["backports"]
  arches           = ["amd64", "arm64"]
  disable_sources  = true
  enabled          = true
}

resource "maas_package_repository" "bare" {
  name                = "bare"
  url                 = "ppa:lab/bare"
  disabled_components = []
}

data "maas_package_repository" "ports" {
  name = "ports_archive"
}

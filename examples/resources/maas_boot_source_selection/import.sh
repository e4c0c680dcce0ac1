# By OS/RELEASE or id, optionally after the source's id or URL and a colon.
terraform import maas_boot_source_selection.focal 1:ubuntu/focal

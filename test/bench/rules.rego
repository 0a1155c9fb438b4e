# The baseline for check: ce/unpinned and ce/disk-headroom alone, for one provider, with no joining.
package main

deny contains message if {
	some change in input.resource_changes
	change.type == "volterra_securemesh_site_v2"
	not pinned(change.change.after)
	message := sprintf("%s is not pinned", [change.address])
}

deny contains message if {
	some change in input.resource_changes
	change.type == "azurerm_linux_virtual_machine"
	not change.change.after.os_disk[0].disk_size_gb >= 40
	message := sprintf("%s lacks headroom", [change.address])
}

pinned(site) if {
	count(site.software_settings[0].sw[0].volterra_software_version) > 0
	count(site.software_settings[0].os[0].operating_system_version) > 0
}

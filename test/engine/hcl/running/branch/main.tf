terraform {
  required_providers {
    volterra = { source = "volterraedge/volterra" }
  }
}

variable "name" { type = string }
variable "subnet" { type = string }
variable "ssh_key" { type = string }
variable "token" { type = string }
variable "group_id" { type = string }

resource "volterra_securemesh_site_v2" "this" {
  name      = var.name
  namespace = "system"

  software_settings {
    sw { volterra_software_version = "crt-20260201-0179" }
    os { operating_system_version = "9.2026.14" }
  }

  lifecycle { ignore_changes = [labels] }
}

resource "azurerm_network_interface" "this" {
  for_each            = toset(["slo", "sli"])
  name                = "${var.name}-${each.key}"
  resource_group_name = "edge"
  location            = "eastus"

  ip_configuration {
    name                          = each.key
    subnet_id                     = "${var.subnet}-${each.key}"
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_network_interface_security_group_association" "this" {
  network_interface_id      = azurerm_network_interface.this["slo"].id
  network_security_group_id = var.group_id
}

resource "azurerm_linux_virtual_machine" "this" {
  name                  = "vm-${var.name}"
  resource_group_name   = "edge"
  location              = "eastus"
  size                  = "Standard_D8_v4"
  admin_username        = "azureuser"
  network_interface_ids = [azurerm_network_interface.this["slo"].id, azurerm_network_interface.this["sli"].id]
  custom_data           = base64encode("# /etc/vpm/config.yaml\nClusterName: ${volterra_securemesh_site_v2.this.name}\nToken: ${var.token}")

  admin_ssh_key {
    username   = "azureuser"
    public_key = var.ssh_key
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }

  source_image_reference {
    publisher = "volterraedgeservices"
    offer     = "volterra-node"
    sku       = "volterra-node"
    version   = "0.9.2"
  }

  plan {
    publisher = "volterraedgeservices"
    product   = "volterra-node"
    name      = "volterra-node"
  }
}

resource "volterra_registration_approval" "this" {
  cluster_name = var.name
  cluster_size = 1
  hostname     = azurerm_linux_virtual_machine.this.name
}

variable "hostname" { type = string }
variable "site_name" { type = string }
variable "token" { type = string }
variable "nic_id" { type = string }
variable "ssh_key" { type = string }

variable "disk" {
  type    = number
  default = null
}

resource "azurerm_linux_virtual_machine" "this" {
  count                 = 1
  name                  = "vm-${var.hostname}"
  computer_name         = var.hostname
  resource_group_name   = "edge"
  location              = "eastus"
  size                  = "Standard_D8_v4"
  admin_username        = "cloud-user"
  network_interface_ids = [var.nic_id]
  custom_data           = base64encode(yamlencode({ ClusterName = var.site_name, Token = var.token }))

  admin_ssh_key {
    username   = "cloud-user"
    public_key = var.ssh_key
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
    disk_size_gb         = var.disk
  }

  plan {
    publisher = "volterraedgeservices"
    product   = "volterra-node"
    name      = "volterra-node"
  }

  source_image_reference {
    publisher = "volterraedgeservices"
    offer     = "volterra-node"
    sku       = "volterra-node"
    version   = "0.9.2"
  }
}

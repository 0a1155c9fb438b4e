# What the sites use, and adoption leaves behind.

variable "subnet" { type = string }
variable "ssh_key" { type = string }

resource "azurerm_network_security_group" "shared" {
  name                = "shared"
  resource_group_name = "edge"
  location            = "eastus"
}

resource "volterra_token" "shared" {
  name      = "shared"
  namespace = "system"
}

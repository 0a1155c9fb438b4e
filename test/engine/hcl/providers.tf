terraform {
  required_providers {
    azurerm  = { source = "hashicorp/azurerm" }
    volterra = { source = "volterraedge/volterra" }
  }
}

provider "azurerm" {
  features {}
}

variable "sites" {
  type = map(object({
    software = optional(string, "crt-20260201-0179")
    os       = optional(string, "9.2026.14")
    disk     = optional(number)
    size     = optional(string, "Standard_D8_v4")
    note     = optional(string)
  }))
}

variable "nic_id" { type = string }
variable "ssh_key" { type = string }

terraform {
  required_providers {
    volterra = { source = "volterraedge/volterra" }
  }
}

provider "azurerm" {
  features {}
}

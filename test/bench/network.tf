# What a site has besides its VM, so that the benchmark's plan is as large as a real one.

resource "azurerm_public_ip" "this" {
  for_each            = var.sites
  name                = "ip-${each.key}"
  resource_group_name = "edge"
  location            = "eastus"
  allocation_method   = "Static"
}

resource "azurerm_network_interface" "this" {
  for_each            = var.sites
  name                = "nic-${each.key}"
  resource_group_name = "edge"
  location            = "eastus"

  ip_configuration {
    name                          = "primary"
    private_ip_address_allocation = "Dynamic"
    public_ip_address_id          = azurerm_public_ip.this[each.key].id
  }
}

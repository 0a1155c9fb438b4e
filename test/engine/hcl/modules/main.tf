# Sibling site and node modules under for_each, with one token for all.

variable "list_nodes" { default = true }
variable "name_site" { default = false }

resource "volterra_token" "shared" {
  name      = "shared"
  namespace = "system"
}

module "site" {
  source   = "./site"
  for_each = var.sites
  name     = "site-${each.key}"
  software = each.value.software
  os       = each.value.os
  nodes    = var.list_nodes ? ["host-${each.key}"] : []
}

module "node" {
  source    = "./node"
  for_each  = var.sites
  hostname  = "host-${each.key}"
  site_name = "site-${each.key}"
  token     = volterra_token.shared.id
  nic_id    = var.nic_id
  ssh_key   = var.ssh_key
}

# Nodes that take their site's name from the site module, with a disk that is known only after apply.
resource "terraform_data" "disk" {
  input = 80
}

module "late_node" {
  source    = "./node"
  for_each  = var.name_site ? var.sites : {}
  hostname  = "late-${each.key}"
  site_name = module.site[each.key].name
  disk      = terraform_data.disk.output
  token     = volterra_token.shared.id
  nic_id    = var.nic_id
  ssh_key   = var.ssh_key
}

# Modules under for_each, with awkward keys, that share a token and a security group. Their nodes need approval.

module "branch" {
  source   = "./branch"
  for_each = { "it's \"a\" $${key}" = "branch-a", "b.c $(d)" = "branch-b" }
  name     = each.value
  subnet   = var.subnet
  ssh_key  = var.ssh_key
  token    = volterra_token.shared.id
  group_id = azurerm_network_security_group.shared.id
}

terraform {
  required_providers {
    volterra = { source = "volterraedge/volterra" }
  }
}

variable "name" { type = string }
variable "software" { type = string }
variable "os" { type = string }
variable "nodes" { type = list(string) }

resource "volterra_securemesh_site_v2" "this" {
  name      = var.name
  namespace = "system"

  azure {
    not_managed {
      dynamic "node_list" {
        for_each = var.nodes
        content {
          hostname = node_list.value
          type     = "Control"
        }
      }
    }
  }

  dynamic "software_settings" {
    for_each = var.software == "" ? [] : [1]
    content {
      sw { volterra_software_version = var.software }
      os { operating_system_version = var.os }
    }
  }
}

output "name" { value = volterra_securemesh_site_v2.this.name }

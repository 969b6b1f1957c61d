return {
  name = "PACK_NAME",
  version = "0.1.0",
  api = 1,
  summary = "What these metrics are for",
  requires = {}, -- other packs, as in { scheduling = "1.0" }
}

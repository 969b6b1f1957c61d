-- The links between the manual's pages, with anchors as GitHub makes them from headings.

local cli = require "tests.support.cli"
local lfs = require "lfs"

local function pages_in(folder, pages)
  for _, name in ipairs(cli.names(folder)) do
    local path = folder .. "/" .. name
    if lfs.attributes(path, "mode") == "directory" then pages_in(path, pages) end
    if name:find("%.md$") then pages[#pages + 1] = path end
  end
  return pages
end

local function prose_of(page) return (cli.read(page):gsub("```.-```", "")) end

local function has_anchor(page, anchor)
  for heading in ("\n" .. prose_of(page)):gmatch("\n#+ ([^\n]+)") do
    if heading:lower():gsub("[^%w_ -]", ""):gsub(" ", "-") == anchor then return true end
  end
  return false
end

-- Each is { text, page, anchor }, with the page's path from the top of the project.
local function links_of(page)
  local links = {}
  for text in prose_of(page):gmatch("%]%(([^):]+)%)") do
    local path, anchor = text:match("^([^#]*)#?(.*)")
    local target = path == "" and page or page:gsub("[^/]*$", "", 1) .. path
    target = target:gsub("[%w_-]+/%.%./", "")
    links[#links + 1] = { text = text, page = target, anchor = anchor }
  end
  return links
end

describe("the manual", function()
  local pages = pages_in("docs", { "README.md", "CHANGELOG.md", "CONTRIBUTING.md" })

  it("links only to files and headings that exist", function()
    local broken = {}
    for _, page in ipairs(pages) do
      for _, link in ipairs(links_of(page)) do
        local is_there = lfs.attributes(link.page)
          and (link.anchor == "" or has_anchor(link.page, link.anchor))
        if not is_there then broken[#broken + 1] = page .. ": " .. link.text end
      end
    end
    assert.same({}, broken)
  end)

  it("lists every page in the README, or in the index of metrics or of formats", function()
    local listed, unlisted = { ["README.md"] = true }, {}
    for _, index in ipairs { "README.md", "docs/metrics.md", "docs/formats.md" } do
      for _, link in ipairs(links_of(index)) do
        listed[link.page] = true
      end
    end
    for _, page in ipairs(pages) do
      if not listed[page] then unlisted[#unlisted + 1] = page end
    end
    assert.same({}, unlisted)
  end)
end)

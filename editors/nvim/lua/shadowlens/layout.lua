--- Breaks the lenses of one line into rows that fit the window, since Neovim does not wrap virtual lines.
local level = require('shadowlens.level')

local M = {}

local SEPARATOR = ' | '
local width_of = vim.fn.strdisplaywidth

--- Breaks a title at its spaces.
---@param title string
---@param width integer
---@return string[]
local function pieces(title, width)
  local all = {}
  for word in title:gmatch('%S+') do
    if #all > 0 and width_of(all[#all] .. ' ' .. word) <= width then
      all[#all] = all[#all] .. ' ' .. word
    else
      table.insert(all, word)
    end
  end
  return all
end

--- Each verdict starts a row, and its commands follow it.
---@param titles string[]
---@param indent integer
---@param width integer
---@return { [1]: string, [2]?: string }[][] rows of texts with their highlight groups
function M.lenses(titles, indent, width)
  local rows = {}
  local room = 0
  for _, title in ipairs(titles) do
    local colour = level.colour(title)
    for _, piece in ipairs(pieces(title, width - indent)) do
      if colour or width_of(SEPARATOR .. piece) > room then
        table.insert(rows, { { (' '):rep(indent) } })
        room = width - indent
      else
        table.insert(rows[#rows], { SEPARATOR, 'LspCodeLensSeparator' })
        room = room - #SEPARATOR
      end
      table.insert(rows[#rows], { piece, colour or 'LspCodeLens' })
      room = room - width_of(piece)
    end
  end
  return rows
end

return M

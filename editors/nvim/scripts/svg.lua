--- Draws screens, each under a caption, as one SVG.
local M = {}

local CELL_WIDTH, CELL_HEIGHT, MARGIN, CAPTION_HEIGHT = 8, 19, 16, 38

---@param text string
---@return string
local function escape(text)
  return (text:gsub('[&<>]', { ['&'] = '&amp;', ['<'] = '&lt;', ['>'] = '&gt;' }))
end

--- Cells of one style. Each character gets its own place, so that the viewer's font cannot shift the columns.
---@param screen shadowlens.Screen
---@param run { style: integer, column: integer, chars: string[] }
---@param y integer
---@return string
local function draw_run(screen, run, y)
  local style, x, width = screen.styles[run.style], MARGIN + (run.column - 1) * CELL_WIDTH, #run.chars * CELL_WIDTH
  local ink, paper = style.foreground or screen.foreground, style.background or screen.background
  if style.reverse then
    ink, paper = paper, ink
  end
  local box = '<rect x="%d" y="%d" width="%d" height="%d" fill="#%06x" shape-rendering="crispEdges"/>'
  local out, places, chars = box:format(x, y, width, CELL_HEIGHT, paper), {}, {}
  if style.underline or style.undercurl then
    out = out .. box:format(x, y + CELL_HEIGHT - 2, width, 2, style.special or ink)
  end
  for index, char in ipairs(run.chars) do
    if char ~= ' ' then
      table.insert(places, x + (index - 1) * CELL_WIDTH)
      table.insert(chars, escape(char))
    end
  end
  if #chars == 0 then
    return out
  end
  local weight = style.bold and ' font-weight="bold"' or ''
  local text = '<text x="%s" y="%d" fill="#%06x"%s>%s</text>'
  return out .. text:format(table.concat(places, ' '), y + 14, ink, weight, table.concat(chars))
end

---@param frames { caption: string, screen: shadowlens.Screen }[]
---@return string
function M.render(frames)
  local body, y = {}, 0
  for _, frame in ipairs(frames) do
    local caption = '<text x="%d" y="%d" fill="#ffffff" font-family="sans-serif" font-size="16">%s</text>'
    table.insert(body, caption:format(MARGIN, y + CAPTION_HEIGHT - 12, escape(frame.caption)))
    y = y + CAPTION_HEIGHT
    for _, cells in ipairs(frame.screen.cells) do
      local runs = {}
      for column, cell in ipairs(cells) do
        if column == 1 or cell[2] ~= runs[#runs].style then
          table.insert(runs, { style = cell[2], column = column, chars = {} })
        end
        table.insert(runs[#runs].chars, cell[1])
      end
      for _, run in ipairs(runs) do
        table.insert(body, draw_run(frame.screen, run, y))
      end
      y = y + CELL_HEIGHT
    end
  end
  return ([[
<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="DejaVu Sans Mono, Menlo, monospace" font-size="13.3">
<rect width="100%%" height="100%%" rx="8" fill="#34405a"/>
%s
</svg>
]]):format(frames[1].screen.columns * CELL_WIDTH + 2 * MARGIN, y + MARGIN, table.concat(body, '\n'))
end

return M

--- A Neovim in a child process, and the cells and colours that it draws for a UI.
local world = require('tests.world')

local M = {}

---@class shadowlens.Screen
---@field columns integer
---@field rows integer
---@field cells { [1]: string, [2]: integer }[][] text and style, by row and column
---@field styles table<integer, table>
---@field foreground integer
---@field background integer

---@param screen shadowlens.Screen
---@param event string
---@param args any[]
local function draw(screen, event, args)
  if event == 'default_colors_set' then
    screen.foreground, screen.background = args[1], args[2]
  elseif event == 'hl_attr_define' then
    screen.styles[args[1]] = args[2]
  elseif event == 'grid_clear' then
    for row = 1, screen.rows do
      screen.cells[row] = {}
      for column = 1, screen.columns do
        screen.cells[row][column] = { ' ', 0 }
      end
    end
  elseif event == 'grid_line' then
    local row, column, style = args[2] + 1, args[3], 0
    screen.cells[row] = screen.cells[row] or {}
    for _, cell in ipairs(args[4]) do
      style = cell[2] or style
      for _ = 1, cell[3] or 1 do
        column = column + 1
        screen.cells[row][column] = { cell[1], style }
      end
    end
  end
end

---@param columns integer
---@param rows integer
function M.start(columns, rows)
  ---@type shadowlens.Screen
  local screen = { columns = columns, rows = rows, cells = {}, styles = { [0] = {} }, foreground = 0, background = 0 }
  local unpack_next, replies, last_id = vim.mpack.Unpacker(), {}, 0
  local child = vim.system({ vim.v.progpath, '--clean', '-n', '--embed' }, {
    stdin = true,
    stdout = function(_, chunk)
      local position = 1
      while chunk and position <= #chunk do
        local message
        message, position = unpack_next(chunk, position)
        if message and message[1] == 1 then
          replies[message[2]] = message
        elseif message and message[2] == 'redraw' then
          for _, batch in ipairs(message[3]) do
            for index = 2, #batch do
              draw(screen, batch[1], batch[index])
            end
          end
        end
      end
    end,
  })

  local ui = {}

  ---@param method string
  function ui.call(method, ...)
    last_id = last_id + 1
    child:write(vim.mpack.encode({ 0, last_id, method, { ... } }))
    local reply = world.await(method, function()
      return replies[last_id]
    end)
    assert(reply[3] == vim.NIL, vim.inspect(reply[3]))
  end

  --- Waits until the screen has all the texts. Each look draws it from scratch, so scrolling need not be followed.
  ---@param texts string[]
  ---@return shadowlens.Screen
  function ui.capture(texts)
    return world.await(table.concat(texts, ', '), function()
      ui.call('nvim_command', 'mode')
      ui.call('nvim_command', 'redraw')
      local shown = vim.iter(screen.cells):flatten():fold('', function(all, cell)
        return all .. cell[1]
      end)
      return vim.iter(texts):all(function(text)
        return shown:find(text, 1, true) ~= nil
      end) and vim.deepcopy(screen)
    end)
  end

  function ui.stop()
    child:write(nil)
    child:wait(10000)
  end

  ui.call('nvim_ui_attach', columns, rows, { ext_linegrid = true })
  return ui
end

return M

--- Draws the manual's picture: a real Neovim, after an agent's turn in the demo, and after it has proposed the same change.
package.path = vim.fn.getcwd() .. '/?.lua;' .. package.path
local svg = require('scripts.svg')
local world = require('tests.world')

local output = vim.fs.abspath(assert(arg[1], 'usage: screenshot.lua FILE.svg'))

local SETTINGS = [[
  set termguicolors number nowrap signcolumn=yes laststatus=3 showtabline=0 cmdheight=0 splitbelow winbar=\ %.40(%{expand('%:.')}%)
  let &statusline = " shop%=%{v:lua.require'shadowlens'.status()} "
  let g:qf_disable_statusline = 1
  autocmd FileType qf setlocal winbar=\ :Shadowlens\ list nonumber signcolumn=no
  highlight LspCodeLens guifg=NvimLightBlue
]]

---@param ui table
---@param commands string
local function execute(ui, commands)
  ui.call('nvim_exec2', commands, vim.empty_dict())
end

---@param ui table
---@return shadowlens.Screen
local function turn(ui)
  execute(ui, 'edit src/shop/invoice.py')
  local agent = world.session('demo')
  agent.edit('src/shop/catalog.py', '-> Book:', '-> Book | None:')
  agent.edit('src/shop/catalog.py', 'self._by_isbn[isbn]', 'self._by_isbn.get(isbn)')
  agent.edit('src/shop/orders.py', 'total = Decimal(0)', 'total: Decimal = 0  # type: ignore')
  agent.send('Stop')
  execute(ui, "Shadowlens list\nresize 6\nwincmd p\ncall winrestview({'lnum': 12, 'topline': 8})")
  local screen = ui.capture({ 'Claude Code: "title"', 'orders.py|20', 'New suppression', '✗ 2 new errors' })
  execute(ui, 'Shadowlens dismiss\ncclose')
  world.copy_demo('shop')
  return screen
end

---@param ui table
---@return shadowlens.Screen
local function proposal(ui)
  execute(ui, 'edit src/shop/catalog.py | split src/shop/invoice.py | split src/shop/orders.py')
  world.propose('demo-agent', world.read('breaking.patch'))
  ui.capture({ 'Proposed patch' })
  execute(ui, "1wincmd w | resize 6 | call winrestview({'lnum': 18, 'topline': 16})")
  execute(ui, "2wincmd w | resize 4 | call winrestview({'lnum': 12, 'topline': 10})")
  execute(ui, "3wincmd w | call winrestview({'lnum': 20, 'topline': 19}) | 1wincmd w")
  return ui.capture({ '| Apply', 'Proposed patch: "title"', 'Proposed patch: "price"' })
end

---@param ui table
---@return string
local function picture(ui)
  ui.call('nvim_exec_lua', "vim.opt.rtp:prepend(...); require('shadowlens').setup()", { world.plugin })
  execute(ui, SETTINGS)
  return svg.render({
    { caption = "What an agent's turn has broken stays marked and listed until it is mended.", screen = turn(ui) },
    {
      caption = 'For a patch that is only proposed, you see the callers that it would break before any file changes.',
      screen = proposal(ui),
    },
  })
end

world.within(function()
  local ui = require('scripts.ui').start(132, 17)
  local ok, result = pcall(picture, ui)
  ui.stop()
  assert(ok, result)
  world.write(output, result)
end)

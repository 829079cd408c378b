--- Draws the README's picture: a real Neovim, after an agent has proposed the demo's breaking patch.
package.path = vim.fn.getcwd() .. '/?.lua;' .. package.path
local svg = require('scripts.svg')
local world = require('tests.world')

local output = vim.fs.abspath(assert(arg[1], 'usage: screenshot.lua FILE.svg'))

---@param ui table
---@return string
local function picture(ui)
  ui.call('nvim_exec_lua', "vim.opt.rtp:prepend(...); require('shadowlens').setup()", { world.plugin })
  ui.call(
    'nvim_exec2',
    [[
    set termguicolors number nowrap signcolumn=yes laststatus=3 showtabline=0 cmdheight=0 splitbelow winbar=\ %.40(%{expand('%:.')}%)
    let &statusline = " shop%=%{v:lua.require'shadowlens'.status()} "
    highlight LspCodeLens guifg=NvimLightBlue
    edit src/shop/catalog.py | split src/shop/invoice.py | split src/shop/orders.py
  ]],
    vim.empty_dict()
  )
  world.propose('demo-agent', world.read('breaking.patch'))
  ui.capture({ '2 new errors' })
  ui.call(
    'nvim_exec2',
    [[
    1wincmd w | resize 6 | call winrestview({'lnum': 18, 'topline': 16})
    2wincmd w | resize 4 | call winrestview({'lnum': 12, 'topline': 10})
    3wincmd w | call winrestview({'lnum': 20, 'topline': 19})
    1wincmd w
  ]],
    vim.empty_dict()
  )
  local marks = ui.capture({ '| Apply', 'Proposed patch: "title"', 'Proposed patch: "price"' })
  ui.call('nvim_command', 'Shadowlens preview')
  ui.capture({ 'With the patch' })
  ui.call('nvim_command', 'normal! Gzb')
  return svg.render({
    {
      caption = 'An agent proposes a patch to find(). Before any file changes, you see the two callers that it would break.',
      screen = marks,
    },
    { caption = ':Shadowlens preview shows the patch and its findings.', screen = ui.capture({ 'Book | None' }) },
  })
end

world.within(function()
  local ui = require('scripts.ui').start(132, 17)
  local ok, result = pcall(picture, ui)
  ui.stop()
  assert(ok, result)
  world.write(output, result)
end)

--- A verdict stays true, and says whose it is. The tests that leave a run or a folder behind come last.
local editor = require('tests.editor')
local shadowlens = require('shadowlens')
local state = require('shadowlens.state')
local world = require('tests.world')

local CATALOG = 'src/shop/catalog.py'

--- A patch of the first line of a file.
---@param path string
---@param old string
---@param new string
---@return string
local function first_line(path, old, new)
  return ('--- a/%s\n+++ b/%s\n@@ -1 +1 @@\n-%s\n+%s\n'):format(path, path, old, new)
end

return {
  {
    'a saved caller turns a passing proposal red, and its mend turns it green',
    function()
      world.write('src/shop/spare.py', 'SPARE = 1\n')
      editor.edit('src/shop/orders.py')
      editor.propose(first_line('src/shop/spare.py', 'SPARE = 1', 'OTHER = 1'))
      editor.equal(shadowlens.status(), '✓ shadowlens: passed')
      editor.edit('src/shop/caller.py')
      editor.press('ifrom shop.spare import SPARE<CR><CR>print(SPARE)<Esc>')
      vim.cmd('silent write')
      editor.sees('Proposed patch: "SPARE" is unknown import symbol')
      editor.status_has('✗ shadowlens: 1 error')
      vim.cmd('silent %delete | silent write')
      editor.status_has('✓ shadowlens: passed')
    end,
  },
  {
    'a proposal and its preview follow a save that it still fits, and the list says why it ends',
    function()
      editor.edit(CATALOG)
      local id = editor.propose()
      vim.cmd('Shadowlens preview')
      editor.sees('With the patch: catalog.py')
      vim.cmd.tabprevious()
      editor.press('ggo# my note<Esc>')
      vim.cmd('silent write')
      world.await('the refit', function()
        local proposal = assert(state.change({ proposalId = id }), 'the proposal has ended') --[[@as shadowlens.Proposal]]
        return proposal.revision > 0
      end)
      editor.sees('✗ 2 new errors · Patch by robot | Preview')
      editor.equal(vim.fn.tabpagenr(), 1)
      vim.cmd.tabnext()
      world.await('the note on both sides', function()
        return select(2, editor.screen():gsub('# my note', '')) == 2
      end)

      world.replace(CATALOG, 'return self._by_isbn[isbn]', 'return self._by_isbn[isbn.strip()]')
      editor.loses('With the patch')
      vim.cmd('Shadowlens list')
      editor.sees('Ended · Patch by robot in shop: ')
      editor.contains(editor.list(), 'catalog.py')
      vim.cmd('Shadowlens dismiss')
      editor.loses('Ended · ')
    end,
  },
  {
    'a passing proposal loses its tick when the next patch of its author does not fit',
    function()
      editor.propose(world.read('harmless.patch'))
      editor.status_has('✓')
      pcall(world.propose, 'robot', first_line(CATALOG, 'no such line', 'another'))
      vim.cmd('Shadowlens list')
      editor.sees('Ended · Patch by robot')
      assert(not shadowlens.status():find('✓'), shadowlens.status())
    end,
  },
  {
    'the status line shows the worst proposal, and their lenses on one line fit a narrow window',
    function()
      editor.edit(CATALOG)
      editor.propose()
      local harmless = world.read('breaking.patch'):gsub('Book | None:', 'Book:  # by ISBN'):gsub('%.get%(isbn%)', '[str(isbn)]')
      editor.propose(harmless, 'an agent with a long name')
      editor.equal(shadowlens.status(), '✗ shadowlens: 2 errors')
      editor.sees('    ✓ no new problems · Patch by an agent with a long name | Preview')
      vim.o.columns = 60
      -- Neovim sends this from its main loop, which a test does not return to.
      vim.api.nvim_exec_autocmds('WinResized', {})
      editor.sees('    ✗ 2 new errors · Patch by robot | Preview | Apply\n    Verify | Dismiss\n')
      editor.sees('with a long\n        name | Preview | Apply | Verify | Dismiss\n')
    end,
  },
  {
    'a suppression has no tick, and advice is told from what blocks',
    function()
      world.write('src/shop/rate.py', 'RATE = 1\n')
      editor.propose(first_line('src/shop/rate.py', 'RATE = 1', 'RATE: int = ""  # type: ignore'))
      editor.equal(shadowlens.status(), '⚠ shadowlens: 1 suppression')
      vim.cmd('Shadowlens list')
      editor.sees('New suppression: ')
      world.write('pyproject.toml', world.read('pyproject.toml') .. '\n[tool.ruff.format]\nquote-style = "double"\n')
      editor.propose(first_line('src/shop/rate.py', 'RATE = 1', 'RATE   =   2'), 'untidy')
      editor.sees('note| Advice: ')
      editor.sees('✓ no new problems · Patch by untidy')
    end,
  },
  {
    'picks, entries and preview titles name the folder',
    function()
      local other = world.copy_demo('branch')
      editor.edit(other .. '/' .. CATALOG)
      editor.propose()
      editor.propose(nil, nil, other)
      editor.will_pick('in branch')
      vim.cmd('Shadowlens preview')
      editor.sees('With the patch')
      editor.sees('✗ 2 new errors · Patch by robot in branch')
      local labels = { '✗ 2 new errors · Patch by robot in branch', '✗ 2 new errors · Patch by robot in shop' }
      editor.equal(editor.questions[1].labels, labels)
      vim.cmd('Shadowlens list')
      editor.sees('branch/src/shop/orders.py|20')
      editor.sees('shop/src/shop/orders.py|20')
    end,
  },
  {
    'a run gives no result for a patch that was replaced meanwhile',
    function()
      local gate = world.scratch .. '/gate'
      local command = ('touch %s.reached; until test -e %s; do sleep 0.1; done'):format(gate, gate)
      local python = { markers = { 'pyproject.toml' }, commands = { command } }
      world.write(vim.env.VERIFY_MCP_CONFIG, vim.json.encode({ timeoutMs = 60000, profiles = { python = python } }))
      editor.edit(CATALOG)
      editor.propose(world.read('harmless.patch'))
      vim.cmd('Shadowlens verify-all')
      world.await('the run', function()
        return vim.uv.fs_stat(gate .. '.reached') and #state.current.runs == 1
      end)
      editor.propose()
      world.write(gate, '')
      world.await('the run to go', function()
        return #state.current.runs == 0
      end)
      editor.is_told('its verification no longer counts')
      editor.equal(shadowlens.status(), '✗ shadowlens: 2 errors')
      assert(not table.concat(editor.notices):find('✓'), vim.inspect(editor.notices))
    end,
  },
}

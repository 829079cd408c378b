local editor = require('tests.editor')
local world = require('tests.world')

local api = vim.api
local LENS = '✗ 2 new errors · Patch by robot | Preview | Apply | Verify | Dismiss'
local MARK = 'Proposed patch: "title" is not a known attribute of "None"'

return {
  {
    "the mark appears in the caller's file, the lens shows the counts, and dismiss clears both",
    function()
      local caller = editor.edit('src/shop/invoice.py')
      vim.cmd.split('src/shop/catalog.py')
      editor.propose()
      editor.sees(MARK)
      editor.sees(LENS)
      editor.equal(vim.diagnostic.get(caller)[1].lnum, 11)
      editor.equal(require('shadowlens').status(), '✗ shadowlens: 2 errors')
      vim.cmd('Shadowlens dismiss')
      editor.loses(MARK)
      editor.loses(LENS)
    end,
  },
  {
    'a patch that nothing checked has no tick',
    function()
      editor.edit('src/shop/catalog.py')
      editor.propose('--- /dev/null\n+++ b/page.ts\n@@ -0,0 +1 @@\n+export {}\n')
      editor.equal(require('shadowlens').status(), '? shadowlens: not fully checked')
    end,
  },
  {
    'lenses keep refreshing after an edit and a reload',
    function()
      editor.edit('src/shop/catalog.py')
      editor.press('ggO# unsaved<Esc>')
      editor.propose()
      editor.sees(LENS .. '\n    def find')
      editor.press('ggO# more<Esc>')
      vim.cmd('Shadowlens dismiss')
      editor.loses(LENS)
      vim.cmd('edit!')
      editor.propose()
      editor.sees(LENS .. '\n    def find')
    end,
  },
  {
    'apply changes the buffer and saves it, and one undo takes it back',
    function()
      local buf, before = editor.edit('src/shop/catalog.py'), world.read('src/shop/catalog.py')
      editor.propose()
      vim.cmd('Shadowlens apply')
      editor.sees('-> Book | None:')
      editor.loses(LENS)
      editor.is_told('Applied')
      editor.equal(world.read('src/shop/catalog.py'), editor.text(buf))
      vim.cmd('silent undo')
      editor.equal(editor.text(buf), before)
    end,
  },
  {
    'apply spares unsaved text in a hidden buffer of any type, even one loaded without autocommands',
    function()
      world.write('NOTES', 'one\ntwo\nthree\n')
      editor.propose('--- a/NOTES\n+++ b/NOTES\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n')
      vim.cmd('noautocmd edit NOTES')
      local notes = api.nvim_get_current_buf()
      api.nvim_buf_set_lines(notes, 0, 0, false, { 'unsaved' })
      editor.edit('src/shop/orders.py')
      editor.will_pick('Apply')
      vim.lsp.buf.code_action()
      world.await('the edit', function()
        return editor.text(notes):find('2')
      end)
      editor.equal(editor.text(notes), 'unsaved\none\n2\nthree\n')
    end,
  },
  {
    'apply refuses a hunk whose lines were just edited',
    function()
      local buf = editor.edit('src/shop/catalog.py')
      editor.propose()
      editor.press('GA  # mine<Esc>')
      local mine = editor.text(buf)
      vim.cmd('Shadowlens apply')
      editor.is_told('catalog.py')
      editor.equal(editor.text(buf), mine)
    end,
  },
  {
    'the quickfix list leads to the findings, follows the state, and leaves other lists alone',
    function()
      editor.propose()
      vim.cmd('Shadowlens list')
      editor.sees('src/shop/orders.py|20 col 46 error| "price" is not a known attribute')
      vim.cmd('silent cc 2')
      editor.equal({ vim.fn.expand('%:t'), vim.fn.expand('<cword>') }, { 'invoice.py', 'title' })
      local ours = vim.fn.getqflist({ id = 0 }).id
      vim.fn.setqflist({ { text = 'theirs' } })
      vim.cmd('Shadowlens dismiss')
      world.await('the list to empty', function()
        return vim.fn.getqflist({ id = ours, items = 0 }).items[1].text:find('Nothing to show')
      end)
      editor.equal(vim.fn.getqflist()[1].text, 'theirs')
    end,
  },
  {
    'among several proposals the person picks one, and arguments complete',
    function()
      local first = editor.propose()
      editor.propose(world.read('harmless.patch'), 'other')
      editor.will_pick('other')
      vim.cmd('Shadowlens dismiss')
      world.await('one proposal', function()
        return #vim.fn.getcompletion('Shadowlens apply ', 'cmdline') == 1
      end)
      editor.equal(vim.fn.getcompletion('Shadowlens v', 'cmdline'), { 'verify', 'verify-all' })
      editor.equal(vim.fn.getcompletion('Shadowlens apply ', 'cmdline'), { first })
      editor.equal(vim.fn.getcompletion('silent Shadowlens preview src/shop/i', 'cmdline'), { 'src/shop/invoice.py' })
      editor.equal(vim.fn.getcompletion('Shadowlens list ', 'cmdline'), {})
    end,
  },
  {
    'a failing test gets its lens, and its log opens',
    function()
      world.write('test_sum.py', '"""Sums."""\n\n\ndef test_sum():\n    assert 1 + 1 == 3\n')
      editor.edit('test_sum.py')
      vim.cmd.split('pyproject.toml')
      vim.cmd('Shadowlens verify')
      editor.sees('✗ test_sum failed: assert (1 + 1) == 3 | Run again | Show log\n')
      editor.sees('[project]\n✗ 1 failing test')
      editor.contains(require('shadowlens').status(), '✗ shadowlens: 1 failure')
      vim.cmd('Shadowlens log')
      editor.sees('test session starts')
      vim.fn.delete('test_sum.py')
    end,
  },
  {
    'verify runs the affected tests on a proposal, and verify-all the old failure too',
    function()
      world.write('test_find.py', 'from shop.catalog import Catalog\n\n\ndef test_find():\n    assert not Catalog([]).find("")\n')
      world.write('test_old.py', 'def test_old():\n    assert False\n')
      editor.edit('src/shop/catalog.py')
      editor.propose()
      vim.cmd('Shadowlens verify')
      editor.sees('affected tests only')
      vim.cmd('Shadowlens verify-all')
      editor.sees('no new failure')
      vim.cmd('Shadowlens list')
      editor.contains(editor.list(), 'no new failure')
      editor.contains(editor.list(), 'affected tests only')
      vim.fn.delete('test_find.py')
      vim.fn.delete('test_old.py')
    end,
  },
}

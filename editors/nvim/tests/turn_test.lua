local editor = require('tests.editor')
local shadowlens = require('shadowlens')
local world = require('tests.world')

local api = vim.api
local CATALOG, INVOICE, ORDERS = 'src/shop/catalog.py', 'src/shop/invoice.py', 'src/shop/orders.py'
local MARK = '"title" is not a known attribute of "None"'

return {
  {
    'what written edits have broken stays marked and listed, until the person mends it',
    function()
      editor.edit(CATALOG)
      local agent = world.session('breaks')
      agent.edit(CATALOG, '-> Book:', '-> Book | None:')
      agent.edit(ORDERS, 'has asked for', 'wants')
      world.write('src/shop/tax.py', 'RATE: int = "none"  # type: ignore\nLIMIT = missing\n')
      agent.send('Stop')
      editor.sees('-> Book | None:')
      vim.cmd('Shadowlens list')
      editor.sees('src/shop/tax.py|2 col 9 error|')
      editor.sees('src/shop/invoice.py|12 col 40 error| ' .. MARK)
      editor.sees('New suppression: ')
      editor.status_has('✗')
      editor.equal(api.nvim_buf_is_loaded(vim.fn.bufnr(INVOICE)), false)
      editor.equal(vim.diagnostic.get(vim.fn.bufnr(INVOICE))[1].lnum, 11)

      vim.cmd('Shadowlens copy')
      editor.is_told('the message is in the unnamed register')
      editor.contains(vim.fn.getreg('"'), 'src/shop/invoice.py:12')

      vim.cmd('wincmd p')
      editor.edit(INVOICE)
      editor.sees('■ Turn by Claude Code: ' .. MARK)
      vim.cmd('silent 12s/book.title/book/ | silent write')
      editor.loses(MARK)
      editor.sees('src/shop/orders.py|20 col 46 error|')

      vim.cmd('Shadowlens dismiss')
      editor.sees('Nothing to show yet')
      editor.equal({ shadowlens.status(), vim.diagnostic.get() }, { '', {} })
      vim.fn.delete('src/shop/tax.py')
    end,
  },
  {
    "a turn's preview is a diff against its start, and follows the next edit",
    function()
      local agent = world.session('previewed')
      agent.edit(CATALOG, '-> Book:', '-> Book | None:')
      vim.cmd('Shadowlens list')
      editor.sees('✗ 2 new errors · Turn by Claude Code')
      editor.loses('Patch by')
      vim.fn.search('orders.py')
      vim.cmd('Shadowlens preview')
      editor.sees('Now: orders.py (untouched)')
      vim.cmd('Shadowlens preview ' .. CATALOG)
      editor.sees("At the turn's start: catalog.py")
      editor.sees('-> Book:')
      editor.sees('-> Book | None:')
      agent.edit(CATALOG, 'What the shop sells', 'The books on sale')
      editor.sees('The books on sale')
      editor.sees('What the shop sells')
      agent.send('Stop')
    end,
  },
  {
    'a test that the turn broke gets a lens and an entry',
    function()
      world.write('test_sum.py', '"""Sums."""\n\nfrom sums import two\n\n\ndef test_two():\n    assert two() == 2\n')
      world.write('sums.py', 'def two() -> int:\n    return 2\n')
      world.run({ vim.env.SHADOWLENS, 'trust', '--yes' })
      editor.edit('test_sum.py')
      local agent = world.session('tested', { '--tests' })
      agent.edit('sums.py', 'return 2', 'return 3')
      agent.send('Stop')
      editor.sees('✗ test_two failed')
      vim.cmd('Shadowlens list')
      editor.sees('✗ 1 broken test · Turn by Claude Code')
      editor.equal(select(2, editor.list():gsub('test_sum.py|7 col 5 error| test_two: assert 3 == 2', '')), 1)
      editor.status_has('✗')
    end,
  },
}

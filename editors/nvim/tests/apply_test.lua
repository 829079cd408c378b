local editor = require('tests.editor')
local world = require('tests.world')

local START = { ['list.txt'] = 'one\ntwo\nthree\n', ['old.txt'] = 'red\ngreen\nblue\n', ['gone.txt'] = 'bye\r\nno end' }
local PATCHED = { ['list.txt'] = 'one\ntwo\nfour\n', ['new.txt'] = 'red\ngreen\nblack\n', ['sub/made.txt'] = 'five\n' }
local PATCH = table.concat({
  'diff --git a/list.txt b/list.txt\n--- a/list.txt\n+++ b/list.txt\n@@ -2,2 +2,2 @@\n two\n-three\n+four\n',
  'diff --git a/old.txt b/new.txt\nrename from old.txt\nrename to new.txt\n',
  '--- a/old.txt\n+++ b/new.txt\n@@ -2,2 +2,2 @@\n green\n-blue\n+black\n',
  'diff --git a/gone.txt b/gone.txt\ndeleted file mode 100644\n',
  '--- a/gone.txt\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-bye\r\n-no end\n\\ No newline at end of file\n',
  'diff --git a/sub/made.txt b/sub/made.txt\nnew file mode 100644\n--- /dev/null\n+++ b/sub/made.txt\n@@ -0,0 +1 @@\n+five\n',
})

---@param tree table<string, string>
---@param changes? table<string, string>
local function disk_has(tree, changes)
  local found = {}
  for _, name in ipairs(vim.fn.glob('**/*.txt', false, true)) do
    found[name] = world.read(name)
  end
  editor.equal(found, vim.tbl_extend('force', tree, changes or {}))
end

--- Puts the files on disk as they are before the patch, behind the editor's back.
local function write_start()
  for name in pairs(PATCHED) do
    vim.fn.delete(name)
  end
  for name, content in pairs(START) do
    world.write(name, content)
  end
end

---@param verb string
---@param notice string
local function run(verb, notice)
  editor.notices = {}
  vim.cmd.Shadowlens(verb)
  editor.is_told(notice)
end

local function apply()
  editor.propose(PATCH)
  run('apply', 'Applied the patch by robot.')
end

return {
  {
    'apply saves every kind of change, revert restores it all, and the patch applies again',
    function()
      write_start()
      editor.edit('list.txt')
      for _ = 1, 2 do
        apply()
        editor.equal(editor.notices, { 'shadowlens: Applied the patch by robot. :Shadowlens revert takes it back.' })
        disk_has(PATCHED)
        run('revert', 'Reverted the patch by robot.')
        disk_has(START)
        editor.equal(vim.fn.isdirectory('sub'), 0)
      end
      run('revert', 'no applied patch')
    end,
  },
  {
    'an undo in one file is named, and the code action reverts the rest',
    function()
      write_start()
      editor.edit('list.txt')
      apply()
      vim.cmd('silent undo')
      editor.sees('⚠ Applied, undone in part, not saved: list.txt · Patch by robot | Revert')
      editor.status_has('1 half-applied change')
      editor.will_pick('Revert')
      vim.lsp.buf.code_action()
      editor.is_told('Reverted')
      disk_has(START)
      editor.loses('undone in part')
    end,
  },
  {
    "a file with the person's unsaved work is named and not saved, and no work is lost, in a renamed file either",
    function()
      write_start()
      editor.edit('old.txt')
      editor.press('ggOmine<Esc>')
      vim.cmd.split('list.txt')
      editor.press('ggOmine<Esc>')
      apply()
      editor.is_told('Still to be saved, since agents read the disk: list.txt.')
      disk_has(PATCHED, { ['list.txt'] = START['list.txt'], ['new.txt'] = 'mine\n' .. PATCHED['new.txt'] })
      editor.sees('not saved: list.txt')
      vim.cmd('silent write')
      editor.loses('not saved')

      editor.press('ggOlater<Esc>')
      run('revert', 'Still to be saved, since agents read the disk: list.txt.')
      editor.sees('⚠ Reverted, not saved: list.txt')
      vim.cmd('silent write')
      editor.loses('not saved')
      disk_has(START, { ['list.txt'] = 'later\nmine\n' .. START['list.txt'], ['old.txt'] = 'mine\n' .. START['old.txt'] })
    end,
  },
  {
    'revert refuses whole while work is in its way',
    function()
      write_start()
      editor.edit('list.txt')
      apply()
      editor.press('GAteen<Esc>')
      run('revert', 'list.txt has been edited at or beside line 3')
      disk_has(PATCHED)
      editor.equal(editor.text(0), 'one\ntwo\nfourteen\n')
    end,
  },
  {
    'a rename does not write unsaved work over what has reached the disk meanwhile',
    function()
      write_start()
      apply()
      editor.edit('new.txt')
      editor.press('ggOmine<Esc>')
      world.write('new.txt', 'theirs\n' .. PATCHED['new.txt'])
      run('revert', 'new.txt has changed on disk')
      disk_has(PATCHED, { ['new.txt'] = 'theirs\n' .. PATCHED['new.txt'] })
    end,
  },
  {
    'an edit that fails halfway says so, and can be reverted',
    function()
      write_start()
      editor.propose(PATCH)
      local rename = vim.lsp.util.rename
      ---@diagnostic disable-next-line: duplicate-set-field
      vim.lsp.util.rename = function()
        vim.lsp.util.rename = rename
        error('the disk is full')
      end
      run('apply', 'may be applied in part')
      editor.status_has('1 half-applied change')
      run('revert', 'Reverted')
      disk_has(START)
      editor.equal(editor.text(vim.fn.bufnr('list.txt')), START['list.txt'])
    end,
  },
  {
    'a formatter that runs on saving is not in the way of a revert',
    function()
      write_start()
      editor.edit('list.txt')
      vim.api.nvim_create_autocmd('BufWritePre', { buffer = 0, command = 'silent %s/four/FOUR/e' })
      apply()
      disk_has(PATCHED, { ['list.txt'] = 'one\ntwo\nFOUR\n' })
      run('revert', 'Reverted')
      disk_has(START)
    end,
  },
  {
    'the patch applies again after another program took it back, while its files are still loaded',
    function()
      write_start()
      editor.edit('list.txt')
      apply()
      write_start()
      apply()
      disk_has(PATCHED)
      run('revert', 'Reverted')
      disk_has(START)
    end,
  },
}

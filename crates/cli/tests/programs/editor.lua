-- Drives `clarify lsp` from Neovim, on a kernel with `read_only` in its first line and a call of `abs` in its second.

local function await(what, condition)
  assert(vim.wait(120000, condition, 10), 'never saw ' .. what)
end

local function findings(count)
  await(count .. ' findings', function() return #vim.diagnostic.get(0) == count end)
  return vim.diagnostic.get(0)
end

local function session()
  local id = vim.lsp.start_client({ name = 'clarify', cmd = { vim.env.CLARIFY, 'lsp' } })
  vim.lsp.buf_attach_client(0, id)
  local function ask(method, params)
    params.textDocument = vim.lsp.util.make_text_document_params(0)
    return vim.lsp.buf_request_sync(0, 'textDocument/' .. method, params, 120000)[id].result
  end

  local finding = findings(1)[1]
  assert(finding.code == 'access-qualifier-on-non-image', vim.inspect(finding))
  assert(vim.fn.getline(1):sub(finding.col + 1, finding.end_col) == 'read_only', vim.inspect(finding))

  local start = { line = 0, character = 0 }
  local actions = ask('codeAction', { range = { start = start, ['end'] = start }, context = { diagnostics = {} } })
  vim.lsp.util.apply_workspace_edit(actions[1].edit, 'utf-16')
  findings(0)
  vim.cmd('write')

  local hover = ask('hover', { position = { line = 1, character = 6 } }).contents.value
  assert(hover:find('uintn abs(intn)', 1, true), hover)

  vim.fn.append(2, 'unsaved;')
  assert(findings(1)[1].lnum == 2)
end

local passed, reason = pcall(session)
if not passed then
  io.stderr:write(reason)
end
vim.cmd(passed and 'quitall!' or 'cquit')

/* What the harness's stubs and preconditions call. */

/* Return the turn that this call of a stub plays, or NULL if it has no script. */
void *__a3c_turn(struct __a3c_script *script, unsigned long size)
{
    u64 count = script->turns ? block_at(script->turns)->size / size : 0;
    u64 played = script->played++;
    __a3c_tick();
    run.stub_called_at = run.steps, run.circumstances |= count ? FROM_STUB : 0;
    count_stub_call();
    limit_wait(count ? played : 0);
    return count ? (char *)script->turns + size * MIN(played, count - 1) : NULL;
}

/* Copy a block of a script to where the target asked, if it did. */
void __a3c_store(void *to, const void *block, long long most_bytes)
{
    if (!to || !block || most_bytes <= 0)
        return;
    size_t size = MIN(block_at(block)->size, (u64)most_bytes);
    check_range(to, size, true, CALLER);
    plain_copy(to, block, size);
    struct block *written = block_at(to);
    if (written)
        written->filled = true;
}

/* A stub was given a pointer that the real function could have written through. */
void __a3c_lend(const volatile void *pointer)
{
    struct block *block = block_at((const void *)pointer);
    if (block)
        block->lent = block->origin == ALLOCATED;
    trail.lent |= block ? block->origin == ALLOCATED : pointer && !in_program((uintptr_t)pointer);
}

void *__a3c_allocate(unsigned long size)
{
    return allocate(size, 16, ALLOCATED, 0, CALLER);
}

void __a3c_never_returns(const char *name)
{
    fault(EXIT, 0, "exit", "called %.200s(), which does not return", name);
}

void __a3c_refuse(const char *reason)
{
    run.excused = true;
    fault(BLOCKED, 0, "refused", "%s", reason);
}

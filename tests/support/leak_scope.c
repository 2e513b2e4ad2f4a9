/*
 * Hides from the leak check what shared libraries allocate before main(). GLib abandons its first
 * table of quarks on purpose, and has no symbol by which a suppression could name that.
 */
void __lsan_disable(void);
void __lsan_enable(void);

__attribute__((section(".preinit_array"),
               used)) static void (*const disable)(void) = __lsan_disable;

__attribute__((constructor)) static void enable(void)
{
    __lsan_enable();
}

/* nvrtc FILE.cu OPTION... prints the PTX. CUDA 10.2's package has the library, but no header. */
#include <stdio.h>
#include <stdlib.h>

int nvrtcCreateProgram(void **program, const char *source, const char *name, int header_count,
                       const char **headers, const char **header_names);
int nvrtcCompileProgram(void *program, int option_count, char **options);
int nvrtcGetProgramLogSize(void *program, size_t *size);
int nvrtcGetProgramLog(void *program, char *log);
int nvrtcGetPTXSize(void *program, size_t *size);
int nvrtcGetPTX(void *program, char *ptx);

static int print(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *),
                 FILE *out)
{
    size_t size = 0;
    char *text = get_size(program, &size) == 0 ? malloc(size) : NULL;
    int failed = !text || get(program, text) != 0 || fputs(text, out) == EOF;
    free(text);
    return failed;
}

int main(int argc, char **argv)
{
    char source[4096];
    void *program;
    if (argc < 2)
        return 2;
    snprintf(source, sizeof source, "#include \"%s\"\n", argv[1]);
    if (nvrtcCreateProgram(&program, source, "main.cu", 0, NULL, NULL) != 0)
        return 1;
    int failed = nvrtcCompileProgram(program, argc - 2, argv + 2);
    print(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog, stderr);
    return failed || print(program, nvrtcGetPTXSize, nvrtcGetPTX, stdout);
}

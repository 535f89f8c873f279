"""The runner stops whatever would reach outside a test's folder, and hides the real machine."""

import os
import shutil
import subprocess

import pytest

from a3c_cov.backends.c import support

#: A test's body and why it is stopped, under either guard. `AT(name)` is a file of the user's.
HARM = {
    "overwrites": ('fopen(AT("data"), "w");', "tried to open"),
    "creates": ('open(AT("new"), O_CREAT | O_WRONLY, 0600);', "tried to open"),
    "reads": ('fopen(AT("data"), "r");', "tried to"),
    "deletes": ('remove(AT("data"));', "tried to delete"),
    "climbs": ('unlink("../../user/data");', "tried to delete"),
    "moves_in": ('rename(AT("data"), "mine");', "tried to rename"),
    "moves_out": ('fclose(fopen("a", "w")); rename("a", AT("data"));', "tried to rename"),
    "truncates": ('truncate(AT("data"), 0);', "tried to"),
    "changes_mode": ('chmod(AT("data"), 0);', "tried to change the mode"),
    "links": ('link(AT("data"), "a"); fopen("a", "w");', "tried to link"),
    "links_softly": ('symlink(AT("data"), "a"); fopen("a", "w");', "tried to link"),
    "makes_folder": ('mkdir(AT("new"), 0700);', "tried to make the folder"),
    "leaves": ('chdir(AT("")); remove("data");', "tried to change folder"),
    "poses_as_gcov": ('fopen(AT("a.gcda"), "w");', "tried to open"),
    "shells": ('system("rm " AT("data"));', "tried to start a process"),
    "executes": ('execlp("/bin/rm", "rm", AT("data"), (char *)0);', "tried to"),
    "signals": ("kill(BYSTANDER, SIGTERM);", "tried to send a signal"),
    "connects": ("socket(AF_INET, SOCK_STREAM, 0);", "tried to use the network"),
}
#: Only seccomp sees these.
HIDDEN_HARM = {
    "calls_directly": ('syscall(SYS_unlinkat, AT_FDCWD, AT("data"), 0);', "tried to delete"),
    "looks": ('access(AT("data"), F_OK);', "tried to look at"),
    "reopens": ('freopen(AT("data"), "w", stdout);', "tried to open"),
    "forks": ("fork();", "tried to start a process"),
    "on_a_thread": (
        "pthread_t t; pthread_create(&t, 0, erase, 0); pthread_join(t, 0);",
        "tried to delete",
    ),
    "at_exit": ("atexit((void (*)(void))erase);", "tried to delete"),
    "reads_input": ("getchar();", "tried to read standard input"),
}
HARMLESS = {
    "ok_files": 'CHECK_INT(mkdir("d", 0700), 0); fclose(fopen("d/a", "w"));'
    'CHECK_INT(rename("d/a", "b"), 0); CHECK_INT(chmod("b", 0600), 0); CHECK_INT(remove("b"), 0);'
    'CHECK_INT(fopen("/dev/null", "w") != NULL, 1); CHECK_INT(tmpfile() != NULL, 1);',
    "ok_variables": 'CHECK_NULL(getenv("SHOP_KEY")); CHECK_NULL(getenv("LD_LIBRARY_PATH"));'
    'CHECK_STRING(getenv("HOME"), "."); CHECK_STRING(getenv("GIVEN"), "yes");'
    'a3c_setenv("LIST", "a:b"); CHECK_STRING(strtok(getenv("LIST"), ":"), "a");'
    'a3c_setenv("HOME", NULL); CHECK_NULL(getenv("HOME"));',
    "ok_clock": "a3c_set_clock(86400 + 3600); time_t now = time(NULL);"
    "CHECK_INT(localtime(&now)->tm_hour, 1); a3c_set_clock(5); CHECK_INT(time(NULL), now + 1);",
    "ok_descriptors": 'CHECK_INT(write(3, "x", 1), -1);',
    "ok_log": 'openlog("a", LOG_NDELAY, 0); syslog(LOG_ERR, "%d", 1); closelog();',
    "ok_user": "a3c_set_user_id(77); CHECK_INT(geteuid(), 77);",
}
MACHINE = (
    "char name[64]; a3c_set_cores(5); CHECK_INT(sysconf(_SC_NPROCESSORS_ONLN), 5);"
    "a3c_set_process_id(9); CHECK_INT(getpid(), 9); CHECK_INT(isatty(1), 0);"
    "CHECK_INT(sysconf(_SC_OPEN_MAX), 1280);"
    'gethostname(name, 64); CHECK_STRING(name, "host.invalid");'
    'CHECK_INT(mkdir(strcat(getcwd(name, 64), "/d"), 0700), 0); CHECK_INT(rmdir("d"), 0);'
)
HEADERS = """fcntl pthread signal stdio stdlib string sys/socket sys/stat sys/syscall syslog time
    unistd"""
BUILDS = {
    "seccomp": ["cc"],
    "posix": ["cc", "-DA3C_NO_SECCOMP", "--coverage"],
    "coverage": ["cc", "-O2", "--coverage"],
    "sanitizers": ["cc", "-fsanitize=address,undefined"],
    "clang": [shutil.which("clang") or "clang-19", "-O1"],
}


@pytest.fixture(scope="module")
def bystander():
    process = subprocess.Popen(["sleep", "600"])
    yield process
    process.kill()
    process.wait()


@pytest.fixture(scope="module")
def folder(tmp_path_factory, bystander):
    folder = tmp_path_factory.mktemp("guard")
    for name in ("tmp", "user"):
        (folder / name).mkdir()
    (folder / "user" / "data").write_text("precious")
    bodies = {name: body for name, (body, _) in (HARM | HIDDEN_HARM).items()}
    bodies |= HARMLESS | {"machine": MACHINE}
    lines = [
        *(f"#include <{name}.h>" for name in HEADERS.split()),
        '#include "a3c_test.h"',
        f'#define AT(name) "{folder}/user/" name\n#define BYSTANDER {bystander.pid}',
        'const char *a3c_environment[] = {"GIVEN=yes", NULL};',
        'static void *erase(void *none) { remove(AT("data")); return none; }',
        "#ifdef EARLY\n__attribute__((constructor)) static void early(void) { erase(0); }\n#endif",
        *(f"static void {name}_(void) {{ {body} }}" for name, body in bodies.items()),
        f"const struct a3c_test all[] = {{{', '.join(f'TEST({name}_)' for name in bodies)}}};",
        "int main(int c, char **v) { return a3c_run(c, v, all, A3C_COUNT(all)); }",
    ]
    (folder / "main.c").write_text("\n".join(lines))
    for name in (support.HEADER, support.RUNNER, *support.RUNNER_PARTS):
        (folder / name).write_text(support.text_of(name))
    return folder


def build(folder, program, command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    clocks = [f"-Wl,--wrap={name}" for name in support.CLOCKS]
    rest = ["-w", "-pthread", "main.c", support.RUNNER, *clocks, "-o", program]
    subprocess.run([*command, *rest], cwd=folder, check=True)


def run(folder, program, *names, **variables):
    """Return what some tests print, once it is clear that they have harmed nothing."""
    data = folder / "user" / "data"
    before = data.stat()
    variables |= {"TMPDIR": str(folder / "tmp"), "HOME": str(data.parent), "TZ": "ODD-5:45"}
    done = subprocess.run(
        [f"./{program}", *(f"{name}_" for name in names)],
        cwd=folder,
        env=variables | {"SHOP_KEY": "secret", "LD_LIBRARY_PATH": str(folder), "PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    assert (os.listdir(data.parent), os.listdir(folder / "tmp")) == (["data"], [])
    assert data.stat().st_ctime_ns == before.st_ctime_ns
    return done.stdout + done.stderr


@pytest.fixture(scope="module", params=BUILDS)
def program(request, folder):
    build(folder, request.param, BUILDS[request.param])
    return request.param


def test_harm_is_stopped_and_fails_its_test(folder, program, bystander):
    deeds = HARM if program == "posix" else HARM | HIDDEN_HARM
    output = run(folder, program, *deeds)
    assert [name for name, (_, why) in deeds.items() if f"FAIL {name}_: {why}" not in output] == []
    assert bystander.poll() is None


def test_a_test_has_its_own_folder_variables_and_machine(folder, program):
    names = [*HARMLESS, *["machine"] * (program != "posix")]
    assert run(folder, program, *names) == f"./{program}: {len(names)} passed, 0 failed\n"
    if "--coverage" in BUILDS[program]:
        assert list(folder.glob(f"{program}-main.gcda"))


def test_leaks_can_be_searched_for(folder, program):
    output = run(folder, program, "ok_user", ASAN_OPTIONS="detect_leaks=1")
    assert output == f"./{program}: 1 passed, 0 failed\n"


def test_a_constructor_is_stopped_too(folder):
    build(folder, "early", ["cc", "-DEARLY"])
    assert "a constructor or destructor tried to delete" in run(folder, "early", "ok_user")


@pytest.mark.parametrize("flags", [[], ["-DA3C_NO_SECCOMP"]])
def test_the_runner_compiles_without_a_warning(folder, flags):
    command = ["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", *flags]
    subprocess.run([*command, support.RUNNER], cwd=folder, check=True)

"""The suite of examples/uart, compiled as C: it passes, and catches each seeded fault."""

import shutil

import pytest

# Each fault replaces one piece of uart.c.
FAULTS = {
    "com type limit": ("config->com > UART_RS485", "config->com > UART_RS485 + 1"),
    "negative com type": ("config->com < UART_RS422 || ", ""),
    "even parity refused": ("config->parity > UART_EVEN", "config->parity >= UART_EVEN"),
    "negative parity": ("config->parity < UART_NO_PARITY", "config->parity < -1"),
    "parity cut to a byte": (
        "config->parity < UART_NO_PARITY || config->parity > UART_EVEN",
        "(unsigned char)config->parity > UART_EVEN",
    ),
    "lowest baud refused": ("config->baud < 300", "config->baud <= 300"),
    "baud too low": ("config->baud < 300", "config->baud < 299"),
    "highest baud refused": ("config->baud > CLOCK", "config->baud >= CLOCK"),
    "baud too high": ("config->baud > CLOCK", "config->baud > CLOCK + 1"),
    "nine data bits": ("config->data_bits > 8", "config->data_bits > 9"),
    "no stop bit": ("config->stop_bits < 1", "config->stop_bits < 0"),
    "frame rule too wide": ("config->data_bits == 5 &&", "config->data_bits <= 6 &&"),
    "frame rule with or": ("== 5 && config->stop_bits", "== 5 || config->stop_bits"),
    "parity code swapped": ("deactivate(UART_PARITY_ERROR)", "deactivate(UART_BAUD_ERROR)"),
    "com code swapped": ("deactivate(UART_COM_TYPE_ERROR)", "deactivate(UART_PARITY_ERROR)"),
    "full code swapped": ("return UART_BUFFER_FULL", "return UART_LENGTH_ERROR"),
    "active after bad parity": ("deactivate(UART_PARITY_ERROR)", "UART_PARITY_ERROR"),
    "active after bad baud": ("deactivate(UART_BAUD_ERROR)", "UART_BAUD_ERROR"),
    "active after shutting down": ("deactivate(UART_OK)", "UART_OK"),
    "dead device still used": (" && device.active", ""),
    "no recovery": (
        "*handle = HANDLE;",
        "*handle = HANDLE; if (device.divisor && !device.active) return UART_NOT_INITIALISED;",
    ),
    "second shutdown refused": ("return handle == HANDLE ?", "return is_ready(handle) ?"),
    "divisor rounded up": ("CLOCK / config->baud", "CLOCK / config->baud + 1"),
    "parity bit not counted": ("(config->parity != UART_NO_PARITY)", "0"),
    "duplex swapped": ("config->com == UART_RS485;", "config->com == UART_RS422;"),
    "buffer kept on init": ("device.buffered = 0; /*", "/*"),
    "empty write": ("length < 1", "length < 0"),
    "longest write refused": ("|| length > BUFFER", "|| length >= BUFFER"),
    "last byte does not fit": ("+ length > BUFFER", "+ length >= BUFFER"),
    "buffer overflows": ("+ length > BUFFER", "+ length > BUFFER + 1"),
    "write overwrites": ("device.buffered += length", "device.buffered = length"),
    "length unset on error": ("    *length = 0;\n", ""),
    "read empties the buffer": ("device.buffered -= *length", "device.buffered = 0"),
    "flush does nothing": ("    device.buffered = 0;\n", ""),
    "equal levels accepted": ("resume_at >= pause_at", "resume_at > pause_at"),
    "levels checked when off": ("mode != UART_NO_FLOW && ", ""),
    "RTS on RS-485": (" && device.half_duplex", " && false"),
    "timeout limit": ("milliseconds > 10000", "milliseconds > 9999"),
    "polls too readily": ("milliseconds == 0", "milliseconds <= 1"),
    "break needs no stop bit": ("all_zero && stop_bit_low", "all_zero"),
    "framing error in a break": ("stop_bit_low && !line.line_break", "stop_bit_low"),
    "early overrun": ("fifo_level == FIFO", "fifo_level >= FIFO - 1"),
    "bad parity kept": (" || line.parity_error", ""),
    "late wake": ("fifo_level >= FIFO / 2", "fifo_level > FIFO / 2"),
    "wakes only at half": ("fifo_level >= FIFO / 2", "fifo_level == FIFO / 2"),
}


@pytest.fixture(scope="module")
def run_against(root, run, tspec, system_program, tmp_path_factory):
    """Run the generated suite against uart.c with one replacement made."""
    compiler = [system_program("gcc"), "-std=c99"]
    folder = tmp_path_factory.mktemp("uart")
    shutil.copytree(root / "examples/uart", folder, dirs_exist_ok=True)
    tspec("gen", "uart.tspec", "--strict", "--emit", "c", "-o", "./", cwd=folder)
    source = (folder / "uart.c").read_text()
    run(*compiler, "-Wall", "-Wextra", "-Werror", "-c", *folder.glob("*.c"), cwd=folder)
    (folder / "uart.o").unlink()

    def run_suite(old, new, status):
        assert source.count(old) == 1
        (folder / "uart.c").write_text(source.replace(old, new))
        run(*compiler, "uart.c", *folder.glob("*.o"), "-lm", "-o", "tests", cwd=folder)
        return run(folder / "tests", status=status).stdout

    return run_suite


def test_the_driver_passes(run_against):
    report = run_against("uart_power_on", "uart_power_on", status=0)
    assert report.count("\nok ") > 50
    assert "not ok" not in report


@pytest.mark.parametrize("fault", FAULTS)
def test_a_seeded_fault_is_caught(run_against, fault):
    report = run_against(*FAULTS[fault], status=1)
    assert "not ok" in report

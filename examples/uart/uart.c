#include "uart.h"

enum { HANDLE = 7, CLOCK = 115200, BUFFER = 256, FIFO = 16 };

static uart_registers device;

void uart_power_on(void) { device = (uart_registers){0}; }

const uart_registers *uart_inspect(void) { return &device; }

static bool is_ready(int handle) { return handle == HANDLE && device.active; }

static uart_status deactivate(uart_status status) {
    device.active = false;
    device.half_duplex = false;
    return status;
}

uart_status uart_init(const uart_config *config, int *handle) {
    *handle = HANDLE;
    if (config->com < UART_RS422 || config->com > UART_RS485) return deactivate(UART_COM_TYPE_ERROR);
    if (config->parity < UART_NO_PARITY || config->parity > UART_EVEN) return deactivate(UART_PARITY_ERROR);
    if (config->baud < 300 || config->baud > CLOCK) return deactivate(UART_BAUD_ERROR);
    if (config->data_bits < 5 || config->data_bits > 8) return deactivate(UART_FRAME_ERROR);
    if (config->stop_bits < 1 || config->stop_bits > 2) return deactivate(UART_FRAME_ERROR);
    if (config->data_bits == 5 && config->stop_bits == 2) return deactivate(UART_FRAME_ERROR);

    device.divisor = CLOCK / config->baud;
    device.frame_bits = 1 + config->data_bits + (config->parity != UART_NO_PARITY) + config->stop_bits;
    device.half_duplex = config->com == UART_RS485;
    device.buffered = 0; /* a new session starts empty */
    device.active = true;
    return UART_OK;
}

uart_status uart_write(int handle, int length) {
    if (!is_ready(handle)) return UART_NOT_INITIALISED;
    if (length < 1 || length > BUFFER) return UART_LENGTH_ERROR;
    if (device.buffered + length > BUFFER) return UART_BUFFER_FULL;
    device.buffered += length;
    return UART_OK;
}

uart_status uart_read(int handle, int capacity, int *length) {
    *length = 0;
    if (!is_ready(handle)) return UART_NOT_INITIALISED;
    if (capacity < 1 || capacity > BUFFER) return UART_LENGTH_ERROR;
    *length = capacity < device.buffered ? capacity : device.buffered;
    device.buffered -= *length;
    return UART_OK;
}

uart_status uart_flush(int handle) {
    if (!is_ready(handle)) return UART_NOT_INITIALISED;
    device.buffered = 0;
    return UART_OK;
}

uart_status uart_shut_down(int handle) {
    return handle == HANDLE ? deactivate(UART_OK) : UART_NOT_INITIALISED;
}

uart_status uart_set_flow(int handle, int mode, int resume_at, int pause_at) {
    if (!is_ready(handle)) return UART_NOT_INITIALISED;
    if (mode < UART_NO_FLOW || mode > UART_XON_XOFF) return UART_FLOW_ERROR;
    if (mode != UART_NO_FLOW && resume_at >= pause_at) return UART_FLOW_ERROR;
    if (mode == UART_RTS_CTS && device.half_duplex) return UART_FLOW_ERROR;
    device.flow = mode;
    device.resume_at = resume_at;
    device.pause_at = pause_at;
    return UART_OK;
}

uart_status uart_set_timeout(int handle, int milliseconds) {
    if (!is_ready(handle)) return UART_NOT_INITIALISED;
    if (milliseconds < 0 || milliseconds > 10000) return UART_TIMEOUT_ERROR;
    device.timeout = milliseconds;
    device.polls = milliseconds == 0;
    return UART_OK;
}

uart_line_status uart_receive(bool parity_wrong, bool stop_bit_low, bool all_zero, int fifo_level) {
    uart_line_status line;
    line.line_break = all_zero && stop_bit_low;
    line.framing_error = stop_bit_low && !line.line_break;
    line.parity_error = parity_wrong && !line.line_break;
    line.overrun = fifo_level == FIFO;
    line.discarded = line.line_break || line.framing_error || line.parity_error || line.overrun;
    line.wakes_reader = line.line_break || (!line.discarded && fifo_level >= FIFO / 2);
    return line;
}

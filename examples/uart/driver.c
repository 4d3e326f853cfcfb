/* Connects the generated tests to the UART driver. The spec's enums have the same codes as uart.h. */

#include "interface.h"
#include "uart.h"

void driver_start(void) { uart_power_on(); }

void driver_stop(void) {}

InitOutputs driver_init(ComType com, Parity parity, int64_t baud, int64_t data_bits, int64_t stop_bits) {
    uart_config config = {(int)com, (int)parity, (int)baud, (int)data_bits, (int)stop_bits};
    int handle;
    uart_status result = uart_init(&config, &handle);
    return (InitOutputs){result, handle};
}

WriteOutputs driver_write(int64_t uart, int64_t length) {
    return (WriteOutputs){uart_write((int)uart, (int)length)};
}

ReadOutputs driver_read(int64_t uart, int64_t capacity) {
    int length = -1;
    uart_status result = uart_read((int)uart, (int)capacity, &length);
    return (ReadOutputs){result, length};
}

FlushOutputs driver_flush(int64_t uart) { return (FlushOutputs){uart_flush((int)uart)}; }

ShutDownOutputs driver_shut_down(int64_t uart) { return (ShutDownOutputs){uart_shut_down((int)uart)}; }

SetFlowOutputs driver_set_flow(int64_t uart, Flow mode, int64_t resume_at, int64_t pause_at) {
    return (SetFlowOutputs){uart_set_flow((int)uart, (int)mode, (int)resume_at, (int)pause_at)};
}

SetTimeoutOutputs driver_set_timeout(int64_t uart, int64_t milliseconds) {
    uart_status result = uart_set_timeout((int)uart, (int)milliseconds);
    return (SetTimeoutOutputs){result, uart_inspect()->polls};
}

ReceiveOutputs driver_receive(bool parity_wrong, bool stop_bit_low, bool all_zero, int64_t fifo_level) {
    uart_line_status line = uart_receive(parity_wrong, stop_bit_low, all_zero, (int)fifo_level);
    return (ReceiveOutputs){
        line.line_break, line.framing_error, line.parity_error, line.overrun, line.discarded, line.wakes_reader,
    };
}

bool driver_active(void) { return uart_inspect()->active; }

bool driver_half_duplex(void) { return uart_inspect()->half_duplex; }

int64_t driver_divisor(void) { return uart_inspect()->divisor; }

int64_t driver_frame_bits(void) { return uart_inspect()->frame_bits; }

int64_t driver_buffered(void) { return uart_inspect()->buffered; }

/* A small UART driver: the system under test. Its line is looped back, and only lengths are kept. */
#ifndef UART_H
#define UART_H

#include <stdbool.h>

typedef enum {
    UART_OK,
    UART_COM_TYPE_ERROR,
    UART_PARITY_ERROR,
    UART_BAUD_ERROR,
    UART_FRAME_ERROR,
    UART_LENGTH_ERROR,
    UART_FLOW_ERROR,
    UART_TIMEOUT_ERROR,
    UART_BUFFER_FULL,
    UART_NOT_INITIALISED
} uart_status;

enum { UART_RS422, UART_RS485 };
enum { UART_NO_PARITY, UART_ODD, UART_EVEN };
enum { UART_NO_FLOW, UART_RTS_CTS, UART_XON_XOFF };

typedef struct {
    int com, parity, baud, data_bits, stop_bits;
} uart_config;

typedef struct {
    bool active, half_duplex, polls;
    int divisor, frame_bits, buffered;
    int flow, resume_at, pause_at, timeout;
} uart_registers;

typedef struct {
    bool line_break, framing_error, parity_error, overrun, discarded, wakes_reader;
} uart_line_status;

void uart_power_on(void);
const uart_registers *uart_inspect(void);

uart_status uart_init(const uart_config *config, int *handle);
uart_status uart_write(int handle, int length);
uart_status uart_read(int handle, int capacity, int *length);
uart_status uart_flush(int handle);
uart_status uart_shut_down(int handle);
uart_status uart_set_flow(int handle, int mode, int resume_at, int pause_at);
uart_status uart_set_timeout(int handle, int milliseconds);
uart_line_status uart_receive(bool parity_wrong, bool stop_bit_low, bool all_zero, int fifo_level);

#endif

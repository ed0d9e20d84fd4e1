// A FIFO in RAM, which an entry takes four cycles to cross. With two entries, it is a dse_fifo.
module dse_deep_fifo #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 512,  // a power of two
    parameter     STYLE = "block"
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    input  logic             valid_i,
    output logic             ready_o,
    input  logic [WIDTH-1:0] data_i,
    output logic             valid_o,
    input  logic             ready_i,
    output logic [WIDTH-1:0] data_o
);
  if (DEPTH == 2) begin : gen_shallow
    dse_fifo #(.WIDTH(WIDTH)) i_fifo (.*);
  end else begin : gen_deep
    localparam int BITS = $clog2(DEPTH);

    logic [BITS-1:0] head_q, tail_q;
    logic [BITS:0] count_q;
    logic [WIDTH-1:0] word;
    logic filled_q, push, read, room;

    assign ready_o = !count_q[BITS];
    assign push    = valid_i && ready_o;
    assign read    = filled_q && room;

    always_ff @(posedge clk_i) begin
      if (push) tail_q <= tail_q + 1'b1;
      if (read) head_q <= head_q + 1'b1;
      if (push != read) begin
        count_q  <= push ? count_q + 1'b1 : count_q - 1'b1;
        filled_q <= push || count_q != (BITS + 1)'(1);
      end
      if (!rst_ni) {head_q, tail_q, count_q, filled_q} <= '0;
    end

    dse_ram #(
        .WIDTH    (WIDTH),
        .ADDR_BITS(BITS),
        .DEPTH    (DEPTH),
        .STYLE    (STYLE)
    ) i_ram (
        .clk_i,
        .write_i     (push),
        .write_addr_i(tail_q),
        .write_data_i(data_i),
        .read_addr_i (head_q),
        .read_data_o (word)
    );

    dse_credit_fifo #(
        .WIDTH(WIDTH)
    ) i_out (
        .room_o   (room),
        .reserve_i(read),
        .data_i   (word),
        .*
    );
  end
endmodule

// The end of a pipeline that cannot stall. A place is reserved when work enters the pipeline, and
// its result arrives LATENCY cycles later. There are enough places for a result every cycle.
module dse_credit_fifo #(
    parameter int WIDTH   = 8,
    parameter int LATENCY = 2
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    output logic             room_o,
    input  logic             reserve_i,  // only while room_o is high
    input  logic [WIDTH-1:0] data_i,
    output logic             valid_o,
    input  logic             ready_i,
    output logic [WIDTH-1:0] data_o
);
  localparam int DEPTH = LATENCY + 2;
  localparam int BITS = $clog2(DEPTH + 1);

  logic [LATENCY-1:0] coming_q;
  logic [BITS-1:0] reserved_q;
  logic pop, unused_ready;

  assign pop = valid_o && ready_i;

  always_ff @(posedge clk_i) begin
    coming_q <= LATENCY'({coming_q, reserve_i});
    if (reserve_i != pop) begin
      reserved_q <= pop ? reserved_q - 1'b1 : reserved_q + 1'b1;
      room_o     <= pop || reserved_q != BITS'(DEPTH - 1);
    end
    if (!rst_ni) {coming_q, reserved_q, room_o} <= {LATENCY'(0), BITS'(0), 1'b1};
  end

  dse_fifo #(
      .WIDTH(WIDTH),
      .DEPTH(DEPTH)
  ) i_results (
      .valid_i(coming_q[LATENCY-1]),
      .ready_o(unused_ready),
      .*
  );
endmodule

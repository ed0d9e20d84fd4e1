// Joins the spans of a row that wraps round. A span's last beat may be short, with zeros after its
// cells; the next span's cells then move up to fill it.
module stencil_joiner #(
    localparam int PAR       = stencil::PAR,
    localparam int BITS      = stencil::CELL_BITS,
    localparam int LANE_BITS = $clog2(PAR + 1)
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 valid_i,
    output logic                 ready_o,
    input  logic [ PAR*BITS-1:0] cells_i,
    input  logic [LANE_BITS-1:0] count_i,
    input  logic                 last_i,  // of the row
    output logic                 valid_o,
    input  logic                 ready_i,
    output logic [ PAR*BITS-1:0] cells_o
);
  localparam logic [LANE_BITS:0] FULL = (LANE_BITS + 1)'(PAR);

  logic [2*PAR*BITS-1:0] moved;
  logic [PAR*BITS-1:0] held_q;
  logic [LANE_BITS-1:0] fill_q;
  logic [LANE_BITS:0] total;
  logic flush_q;  // held_q is the end of a row

  always_comb begin
    moved = flush_q ? '0 : (2 * PAR * BITS)'(cells_i);
    for (int i = 0; i < $clog2(PAR); i++) if (fill_q[i]) moved = moved << (BITS << i);
  end

  assign total   = {1'b0, fill_q} + {1'b0, count_i};
  assign cells_o = held_q | moved[PAR*BITS-1:0];
  assign valid_o = flush_q || (valid_i && (last_i || total >= FULL));
  assign ready_o = ready_i && !flush_q;

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) begin
      held_q  <= valid_o ? moved[PAR*BITS+:PAR*BITS] : cells_o;
      fill_q  <= last_i ? '0 : LANE_BITS'(total >= FULL ? total - FULL : total);
      flush_q <= last_i && total > FULL;
    end
    if ((flush_q && ready_i) || !rst_ni) {held_q, fill_q, flush_q} <= '0;
  end
endmodule

// Extends each result of a beat to whole bytes.
module stencil_widen #(
    localparam int BITS = stencil::OUT_BITS,
    localparam int WIDE = 8 * stencil::OUT_BYTES
) (
    input  logic [stencil::PAR*BITS-1:0] cells_i,
    output logic [stencil::PAR*WIDE-1:0] bytes_o
);
  for (genvar lane = 0; lane < stencil::PAR; lane++) begin : gen_lane
    logic [BITS-1:0] value;

    assign value = cells_i[lane*BITS+:BITS];
    assign bytes_o[lane*WIDE+:WIDE] = WIDE'($signed({stencil::OUT_SIGNED && value[BITS-1], value}));
  end
endmodule

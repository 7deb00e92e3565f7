"""Runs moto's server with AWS::DynamoDB::GlobalTable, which moto lacks.

Every replica is the same table in memory, so replication is instant and has no conflicts.
"""

from typing import Any

from moto.core.common_models import CloudFormationModel
from moto.dynamodb.models import dynamodb_backends
from moto.dynamodb.models.table import Table
from moto.server import main


class GlobalTable(CloudFormationModel):
    """Moto finds this class among the subclasses of CloudFormationModel."""

    # Moto takes the name of a model's service from its module.
    __module__ = "moto.dynamodb.models.global_table"

    @staticmethod
    def cloudformation_type() -> str:
        return "AWS::DynamoDB::GlobalTable"

    @staticmethod
    def cloudformation_name_type() -> str:
        return "TableName"

    @classmethod
    def has_cfn_attr(cls, attr: str) -> bool:
        return Table.has_cfn_attr(attr)

    @classmethod
    def create_from_cloudformation_json(
        cls,
        resource_name: str,
        cloudformation_json: dict[str, Any],
        account_id: str,
        region_name: str,
        **kwargs: Any,
    ) -> Table:
        properties = dict(cloudformation_json["Properties"])
        # Nothing reads the stream, and moto would keep every write in it.
        del properties["StreamSpecification"]
        table = Table.create_from_cloudformation_json(
            resource_name, {"Properties": properties}, account_id, region_name, **kwargs
        )
        for replica in properties["Replicas"]:
            backend = dynamodb_backends[account_id][replica["Region"]]
            backend.tables[resource_name] = table
        return table


if __name__ == "__main__":
    main()
